"""Parallel text as the recipes read and write it."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from tc_fairseq.corpora.compression import read_parallel, write_parallel
from tc_fairseq.errors import UserError

Pairs = list[tuple[str, str]]


def existing(path: Path) -> Path:
    for candidate in (path, Path(f"{path}.gz")):
        if candidate.is_file():
            return candidate
    raise UserError(f"{path} is missing, also as .gz. The recipe's README gives the layout of --data.")


def read_pairs(prefix: Path, source: str = "src", target: str = "tgt") -> Pairs:
    return [(a, b) for a, b in read_parallel([existing(Path(f"{prefix}.{side}")) for side in (source, target)])]


def write_pairs(prefix: Path, pairs: Iterable[Sequence[str]], *suffixes: str) -> int:
    count = write_parallel(prefix, suffixes, pairs)
    print(f"{prefix}: {count:,} lines")
    return count
