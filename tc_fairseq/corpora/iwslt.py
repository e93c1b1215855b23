"""IWSLT15's English-German talks."""

from collections.abc import Iterator
from pathlib import Path

from tc_fairseq.corpora.layout import variants
from tc_fairseq.errors import UserError

YEARS = {"valid": [2010], "test": [2011, 2012, 2013]}


def files(data: Path, split: str) -> Iterator[list[Path]]:
    for pattern in [f"IWSLT*.TED.tst{year}.en-de.{{}}.xml" for year in YEARS.get(split, ())] or ["train*.{}"]:
        found = [variants(data / "iwslt", pattern.format(side)) for side in ("en", "de")]
        if [len(paths) for paths in found] != [1, 1]:
            raise UserError(f"{data}/iwslt must hold one {pattern.format('{en,de}')}. See examples/iwslt15/README.md.")
        yield [paths[0] for paths in found]
