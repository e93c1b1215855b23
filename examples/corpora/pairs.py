"""Parallel text as the recipes read and write it."""

from collections.abc import Sequence
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.text.lines import read_lines, write_lines

Pairs = list[tuple[str, str]]


def existing(path: Path) -> Path:
    for candidate in (path, Path(f"{path}.gz")):
        if candidate.is_file():
            return candidate
    raise UserError(f"{path} is missing, also as .gz. The recipe's README gives the layout of --data.")


def read_pairs(prefix: Path, source: str = "src", target: str = "tgt") -> Pairs:
    sources, targets = (list(read_lines(existing(Path(f"{prefix}.{side}")))) for side in (source, target))
    if len(sources) != len(targets):
        raise UserError(
            f"{prefix}.{source} has {len(sources):,} lines but {prefix}.{target} has {len(targets):,}. "
            "Fetch both again."
        )
    return list(zip(sources, targets, strict=True))


def write_pairs(prefix: Path, pairs: Sequence[Sequence[str]], *suffixes: str) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    for side, suffix in enumerate(suffixes):
        write_lines(Path(f"{prefix}.{suffix}"), [pair[side] for pair in pairs])
    print(f"{prefix}: {len(pairs):,} lines")
