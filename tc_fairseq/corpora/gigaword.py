"""Gigaword's articles and headlines, as Rush et al. (2015) prepared them. Its licence forbids a download."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tc_fairseq.corpora import hub
from tc_fairseq.corpora.layout import Splits, existing
from tc_fairseq.errors import UserError
from tc_fairseq.files.sides import Example, read_parallel
from tc_fairseq.files.tables import format_of

FILES = {
    "train": ("train.article.txt", "train.title.txt"),
    "valid": ("valid.article.filter.txt", "valid.title.filter.txt"),
    "test": ("input.txt", "task1_ref0.txt"),
}


def is_hub_form(files: Sequence[Path]) -> bool:
    return all(format_of(file) in ("Parquet", "JSON lines") for file in files)


def read_gigaword(files: Sequence[Path]) -> Iterator[Example]:
    """Articles, then one or more files of titles; or the hub's tables. Some sets spell their unknown word UNK."""
    if is_hub_form(files):
        examples = hub.read_texts(files, ["document", "summary"])
    elif len(files) < 2:
        raise UserError("Gigaword comes in several files. Name the articles, and then the titles.")
    else:
        examples = read_parallel(files)
    for example in examples:
        yield tuple(re.sub(r"(?<!\S)UNK(?!\S)", "<unk>", line) for line in example)


def read_splits(data: Path) -> Splits:
    folder = data / "gigaword"
    if hub.shards(folder, "train"):
        return {split: read_gigaword(hub.need_shards(folder, name)) for split, name in hub.SPLITS.items()}
    return {split: read_gigaword([existing(folder / name) for name in names]) for split, names in FILES.items()}
