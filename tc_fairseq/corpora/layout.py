"""The files of a recipe's --data folder, and the parallel text that recipes make of them."""

import glob
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.files.packing import PACKERS
from tc_fairseq.files.sides import Example, read_parallel, write_parallel

type Pairs = list[tuple[str, str]]
type Splits = Mapping[str, Iterable[Example]]  # the large corpora come as streams


def find(data: Path, *patterns: str) -> Path | None:
    return next((path for pattern in patterns for path in sorted(data.glob(pattern))), None)


def need(data: Path, *patterns: str) -> Path:
    if path := find(data, *patterns):
        return path
    raise UserError(f"{data} has no {' or '.join(patterns)}. The recipe's README gives the layout of --data.")


def variants(folder: Path, pattern: str) -> list[Path]:
    """The files that match, compressed or not."""
    return sorted(path for suffix in ("", *PACKERS) for path in folder.glob(pattern + suffix))


def existing(path: Path) -> Path:
    if found := variants(path.parent, glob.escape(path.name)):
        return found[0]
    raise UserError(f"{path} is missing, also compressed. The recipe's README gives the layout of --data.")


def read_pairs(prefix: Path, source: str = "src", target: str = "tgt") -> Pairs:
    return [(a, b) for a, b in read_parallel([existing(Path(f"{prefix}.{side}")) for side in (source, target)])]


def write_pairs(prefix: Path, pairs: Iterable[Sequence[str]], *suffixes: str) -> int:
    count = write_parallel(prefix, suffixes, pairs)
    print(f"{prefix}: {count:,} lines")
    return count
