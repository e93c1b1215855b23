"""tc-fairseq prepare: from a corpus as it is distributed to one text a line."""

import sys
from contextlib import ExitStack
from enum import Enum
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.errors import UserError
from tc_fairseq.text import corpora
from tc_fairseq.text.output import open_output


class Corpus(str, Enum):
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
        examples = corpora.read_gigaword(files)
    else:
        read = corpora.read_google if corpus is Corpus.GOOGLE else lambda path: corpora.read_cnndm(path, urls)
        examples = chain.from_iterable(map(read, files))

    output.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with ExitStack() as stack:
        streams = [stack.enter_context(open_output(f"{output}.{suffix}")) for suffix in suffixes]
        for example in examples:
            count += 1
            for stream, line in zip(streams, example, strict=True):
                stream.write(f"{line}\n".encode())
        if not count:
            raise UserError(f"{', '.join(map(str, files))} held no {corpus.value} example. Check the paths.")
    print(f"wrote {count:,} lines to {output}.{{{','.join(suffixes)}}}", file=sys.stderr)
