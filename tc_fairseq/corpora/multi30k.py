"""Multi30k's captions, as its authors lay them out."""

from pathlib import Path

from tc_fairseq.corpora import google
from tc_fairseq.corpora.layout import Pairs, Splits, read_pairs, write_pairs

SITE = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
SPLITS = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
URLS = [f"{SITE}/{split}.{language}.gz" for split in SPLITS.values() for language in ("en", "de", "fr")]


def read_captions(data: Path, language: str) -> dict[str, Pairs]:
    return {split: read_pairs(data / "multi30k" / name, "en", language) for split, name in SPLITS.items()}


def write_german(output: Path, data: Path) -> None:
    """Write English-German in translation/, and for its compressors Google's pairs in compression/, and denoising/."""
    captions = read_captions(data, "de")
    news = google.read_splits(data, [source for source, _ in captions["train"]])
    pairs: Splits = {**news, "train": google.all_pairs(news)}

    for split in captions:
        write_pairs(output / "translation" / split, captions[split], "en", "de")
        write_pairs(output / "compression" / split, pairs[split], "src", "tgt")
    for split in ("train", "valid"):
        write_pairs(output / "denoising" / split, captions[split], "src")


def write_french(output: Path, data: Path) -> None:
    """Write English-French as {train,valid,test}.{en,fr}."""
    for split, pairs in read_captions(data, "fr").items():
        write_pairs(output / split, pairs, "en", "fr")
