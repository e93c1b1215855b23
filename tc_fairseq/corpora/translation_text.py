"""What a translator is trained and tested on, from WMT14 or IWSLT15."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from tc_fairseq.corpora import hub, iwslt, wmt
from tc_fairseq.corpora.layout import write_pairs
from tc_fairseq.files.lines import write_lines
from tc_fairseq.files.sgml import read_segments
from tc_fairseq.files.shards import digest
from tc_fairseq.files.sides import read_parallel

MOST_WORDS, MOST_CHARACTERS = 100, 1000
MOST_RATIO = 1.5  # as in fairseq's WMT14 script, which counts subwords where we count words


def read(path: Path) -> Iterator[str]:
    has_notes = path.name.startswith("train.tags")  # IWSLT's, on each talk
    return (line for line in read_segments(path) if not (has_notes and line.startswith("<")))


def trainable(pair: Sequence[str]) -> bool:
    shorter, longer = sorted(line.count(" ") + 1 for line in pair)
    return all(pair) and longer <= min(MOST_WORDS, MOST_RATIO * shorter) and max(map(len, pair)) <= MOST_CHARACTERS


def write_split(prefix: Path, language: str, sources: Iterable[wmt.Sides]) -> list[str]:
    """Return a line of sha256sum for each source. Only training pairs are ever dropped."""
    hashes: list[str] = []

    def pairs() -> Iterator[tuple[str, ...]]:
        for sides in sources:
            hashes.extend(f"{digest(path)} {path.name}" for path in sides)
            if len(sides) == 1:
                yield from hub.read_texts(sides, ["en", language], within="translation")
            else:
                yield from read_parallel(sides, read)

    write_pairs(prefix, filter(trainable, pairs()) if prefix.name == "train" else pairs(), "en", language)
    return hashes


def write_text(output: Path, corpus: Literal["wmt14", "iwslt15"], language: Literal["de", "fr"], data: Path) -> None:
    """Write raw, cleaned text as {train,valid,test}.{en,LANGUAGE}, and the hashes of its sources."""
    scratch = output / "unpacked"
    splits = {split: wmt.files(data, language, split, scratch) for split in ("test", "valid", "train")}
    if corpus == "iwslt15":
        splits = {"news": splits["test"], **{split: iwslt.files(data, split) for split in splits}}
    hashes = [write_split(output / split, language, sources) for split, sources in splits.items()]
    write_lines(output / "sources.sha256", [line for lines in hashes for line in lines])
    shutil.rmtree(scratch, ignore_errors=True)
