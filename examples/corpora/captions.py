"""Multi30k, as its authors lay it out."""

from pathlib import Path

from corpora.pairs import Pairs, read_pairs

SPLITS = {"train": "train", "valid": "val", "test": "test_2016_flickr"}


def read_captions(data: Path, language: str) -> dict[str, Pairs]:
    return {split: read_pairs(data / "multi30k" / name, "en", language) for split, name in SPLITS.items()}
