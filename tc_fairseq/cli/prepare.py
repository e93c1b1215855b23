"""tc-fairseq prepare: from a corpus as it is distributed to one text a line."""

import sys
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.corpora.cnndm import read_cnndm
from tc_fairseq.corpora.gigaword import read_gigaword
from tc_fairseq.corpora.google import read_google
from tc_fairseq.errors import UserError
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
            "google: JSON files. Any may be gzipped."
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
    sides = len(files) if corpus is Corpus.GIGAWORD else 2
    suffixes = ["src", "tgt", *(f"tgt{number}" for number in range(2, sides))]
    if corpus is Corpus.GIGAWORD:
        examples = read_gigaword(files)
    else:
        read = read_google if corpus is Corpus.GOOGLE else lambda path: read_cnndm(path, urls)
        examples = chain.from_iterable(map(read, files))

    count = write_parallel(output, suffixes, examples)
    print(f"wrote {count:,} lines to {output}.{{{','.join(suffixes)}}}", file=sys.stderr)
