"""Write WMT14 or IWSLT15 as raw, cleaned text: {train,valid,test}.{en,LANGUAGE}, and the hashes of its sources."""

import argparse
import re
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.sax.saxutils import unescape

from corpora import wmt
from corpora.pairs import write_pairs
from tc_fairseq.corpora.compression import read_parallel
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.files.shards import digest

MOST_WORDS, MOST_CHARACTERS, MOST_RATIO = 100, 1000, 3.0
IWSLT_YEARS = {"valid": [2010], "test": [2011, 2012, 2013]}


def read(path: Path) -> Iterator[str]:
    """WMT's SGML is no XML: it leaves its ampersands bare. Both put one segment on a line."""
    for line in read_lines(path):
        if not path.name.removesuffix(".gz").endswith((".sgm", ".xml")):
            if not (path.name.startswith("train.tags") and line.startswith("<")):  # IWSLT's notes on a talk
                yield line
        elif segment := re.fullmatch(r"<seg [^>]*> ?(.*?) ?</seg>", line):
            yield unescape(segment[1], {"&quot;": '"', "&apos;": "'"})


def trainable(pair: tuple[str, ...]) -> bool:
    shorter, longer = sorted(line.count(" ") + 1 for line in pair)
    return all(pair) and longer <= min(MOST_WORDS, MOST_RATIO * shorter) and max(map(len, pair)) <= MOST_CHARACTERS


def iwslt(data: Path, split: str) -> Iterator[wmt.Sides]:
    for pattern in [f"IWSLT*.TED.tst{year}.en-de.{{}}.xml" for year in IWSLT_YEARS.get(split, ())] or ["train*.{}"]:
        found = [
            sorted([*data.glob(f"iwslt/{pattern.format(side)}"), *data.glob(f"iwslt/{pattern.format(side)}.gz")])
            for side in ("en", "de")
        ]
        if [len(paths) for paths in found] != [1, 1]:
            raise UserError(f"{data}/iwslt must hold one {pattern.format('{en,de}')}. See examples/iwslt15/README.md.")
        yield [paths[0] for paths in found]


def write_split(prefix: Path, language: str, sources: Iterable[wmt.Sides]) -> list[str]:
    """Return a line of sha256sum for each source. Only training pairs are ever dropped."""
    hashes: list[str] = []

    def pairs() -> Iterator[tuple[str, ...]]:
        for sides in sources:
            hashes.extend(f"{digest(path)} {path.name}" for path in sides)
            yield from read_parallel(sides, read)

    write_pairs(prefix, filter(trainable, pairs()) if prefix.name == "train" else pairs(), "en", language)
    return hashes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("corpus", choices=["wmt14", "iwslt15"])
    parser.add_argument("language", choices=wmt.TRAINING)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()

    scratch = args.output / "unpacked"
    splits = {split: wmt.files(args.data, args.language, split, scratch) for split in ("test", "valid", "train")}
    if args.corpus == "iwslt15":
        splits = {"news": splits["test"], **{split: iwslt(args.data, split) for split in splits}}
    try:
        hashes = [write_split(args.output / split, args.language, sources) for split, sources in splits.items()]
    except UserError as error:
        sys.exit(f"error: {error}")
    write_lines(args.output / "sources.sha256", [line for lines in hashes for line in lines])
    shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main()
