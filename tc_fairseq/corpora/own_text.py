"""A user's own parallel text: {train,valid,test}.LANGUAGE in one folder, compressed or not."""

import re
from collections.abc import Iterator
from pathlib import Path

from tc_fairseq.corpora.layout import existing, variants
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines
from tc_fairseq.files.packing import plain_name
from tc_fairseq.files.sides import Example, read_parallel

SPLITS = ("train", "valid", "test")


def languages_of(data: Path, pair: str) -> list[str]:
    """The source and the target of a pair such as fr-de, if `data` has their six files."""
    languages = pair.split("-")
    if not re.fullmatch(r"\w+-\w+", pair, re.ASCII) or len(set(languages)) != 2:
        raise UserError(f"--pair takes the suffixes of the source's and the target's files, as in fr-de, not {pair}.")
    held = {plain_name(path).partition(".")[2] for split in SPLITS for path in variants(data, f"{split}.*")}
    if held and (unknown := [language for language in languages if language not in held]):
        raise UserError(f"{data} has no text in {unknown[0]}. Make --pair of two of these: {', '.join(sorted(held))}.")
    for split in SPLITS:
        for language in languages:
            existing(data / f"{split}.{language}")
    return languages


def read_split(data: Path, split: str, languages: list[str]) -> Iterator[Example]:
    """A pair with an empty side teaches nothing, and is dropped. The test set keeps every line."""
    pairs = read_parallel([existing(data / f"{split}.{language}") for language in languages])
    return pairs if split == "test" else filter(all, pairs)


def write_side(output: Path, data: Path, pair: str) -> None:
    """Write the one file that OUTPUT is named after, such as train.fr."""
    split, language = output.name.split(".")
    languages = languages_of(data, pair)
    side = languages.index(language)
    write_lines(output, (lines[side] for lines in read_split(data, split, languages)))
