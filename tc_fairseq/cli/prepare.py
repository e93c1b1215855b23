"""tc-fairseq prepare: from a corpus as it is distributed to one text a line."""

import sys
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.corpora.cnndm import read_cnndm
from tc_fairseq.corpora.gigaword import is_hub_form, read_gigaword
from tc_fairseq.corpora.google import read_google
from tc_fairseq.errors import UserError
from tc_fairseq.files.packing import plain_name
from tc_fairseq.files.paths import check_distinct
from tc_fairseq.files.sides import write_parallel


class Corpus(StrEnum):
    GIGAWORD = "gigaword"
    CNNDM = "cnndm"
    GOOGLE = "google"


def prepare(
    corpus: Annotated[Corpus, typer.Argument(help="Whose files these are.")],
    files: Annotated[
        list[Path],
        typer.Argument(
            help="gigaword: articles, then titles. cnndm: CSV files, or stories, their folders or their archives. "
            "Both also as Hugging Face's Parquet or JSON lines. google: JSON files. Any may be compressed."
        ),
    ],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="PREFIX", help="Writes PREFIX.src and .tgt; more references .tgt2, ..."),
    ],
    urls: Annotated[
        Path | None, typer.Option(help="cnndm: keep the stories of this list, such as all_test.txt.")
    ] = None,
) -> None:
    """Write a compression corpus as parallel text, a source or a reference a line."""
    if urls and corpus is not Corpus.CNNDM:
        raise UserError("only the stories of cnndm have URLs. Leave out --urls.")
    sides = len(files) if corpus is Corpus.GIGAWORD and not is_hub_form(files) else 2
    suffixes = ["src", "tgt", *(f"tgt{number}" for number in range(2, sides))]
    if (stale := Path(f"{output}.tgt{max(2, sides)}")).exists():
        raise UserError(f"{stale} would be taken for a reference of the new set. Remove it, or give another --output.")
    check_distinct(inputs=[*files, urls])
    if corpus is Corpus.GIGAWORD:
        examples = read_gigaword(_each_once(files) if is_hub_form(files) else files)
    elif corpus is Corpus.CNNDM:
        examples = read_cnndm(_each_once(files), urls)
    else:
        examples = chain.from_iterable(map(read_google, _each_once(files)))

    count = write_parallel(output, suffixes, examples)
    print(f"wrote {count:,} lines to {output}.{{{','.join(suffixes)}}}", file=sys.stderr)


def _each_once(files: list[Path]) -> list[Path]:
    """A pattern such as train.csv* also finds a file's compressed copy, which would double its examples."""
    seen: dict[tuple[Path, str], Path] = {}
    for file in files:
        real = file.resolve()
        if (key := (real.parent, plain_name(real))) in seen:
            raise UserError(f"{seen[key]} and {file} are the same file, or its compressed copy. Name one of them.")
        seen[key] = file
    return files
