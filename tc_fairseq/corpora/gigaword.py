"""Gigaword's articles and headlines, as Rush et al. (2015) prepared them. Its licence forbids a download."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tc_fairseq.corpora.layout import Splits, existing
from tc_fairseq.errors import UserError
from tc_fairseq.files.sides import Example, read_parallel

FILES = {
    "train": ("train.article.txt", "train.title.txt"),
    "valid": ("valid.article.filter.txt", "valid.title.filter.txt"),
    "test": ("input.txt", "task1_ref0.txt"),
}


def read_gigaword(files: Sequence[Path]) -> Iterator[Example]:
    """Articles, then one or more files of titles. The test set spells its unknown word UNK, the other sets <unk>."""
    if len(files) < 2:
        raise UserError("Gigaword comes in several files. Name the articles, and then the titles.")
    for example in read_parallel(files):
        yield tuple(re.sub(r"(?<!\S)UNK(?!\S)", "<unk>", line) for line in example)


def read_splits(data: Path) -> Splits:
    return {split: read_gigaword([existing(data / "gigaword" / name) for name in FILES[split]]) for split in FILES}
