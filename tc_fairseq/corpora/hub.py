"""A data set as Hugging Face's hub lays it out: each split in shards of Parquet, or saved as JSON lines."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tc_fairseq.corpora.layout import variants
from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import field
from tc_fairseq.files.lines import clean
from tc_fairseq.files.sides import Example
from tc_fairseq.files.tables import read_records

SPLITS = {"train": "train", "valid": "validation", "test": "test"}  # ours: the hub's

_SHARD = re.compile(r"-(\d+)-of-(\d+)\b")


def shards(folder: Path, split: str, *configs: str) -> list[Path]:
    """A split's files, in `folder` itself or in that of one of the hub's `configs`. There may be none."""
    for place in (folder, folder / "data", *(folder / config for config in configs)):
        for suffix in (".parquet", ".jsonl", ".ndjson"):
            if found := variants(place, f"{split}-*-of-*{suffix}"):
                return _complete(found)
            if found := variants(place, split + suffix):
                return found[:1]
    return []


def need_shards(folder: Path, split: str, *configs: str) -> list[Path]:
    if found := shards(folder, split, *configs):
        return found
    raise UserError(f"{folder} has no {split} split, such as {split}-00000-of-00001.parquet. Download that too.")


def read_texts(paths: Sequence[Path], columns: Sequence[str], within: str | None = None) -> Iterator[Example]:
    """The cleaned texts of some columns, or of some keys of the column `within`."""
    for where, record in read_shards(paths):
        texts = field(record, within, dict, where) if within else record
        yield tuple(clean(field(texts, column, str, where)) for column in columns)


def read_shards(paths: Sequence[Path]) -> Iterator[tuple[str, Any]]:
    return (record for path in paths for record in read_records(path))


def _complete(paths: list[Path]) -> list[Path]:
    numbers = [(int(found[1]), int(found[2])) for path in paths if (found := _SHARD.search(path.name))]
    if numbers != [(number, len(paths)) for number in range(len(paths))]:
        names = ", ".join(path.name for path in paths)
        raise UserError(f"{paths[0].parent} has {names:.300}: a shard is missing or doubled. Download the split again.")
    return paths
