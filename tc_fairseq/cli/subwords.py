"""tc-fairseq subwords: learn a subword model, and cut text into its pieces."""

from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.cli.options import Input, Output
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.files.packing import plain_name
from tc_fairseq.files.parallel import in_processes
from tc_fairseq.files.paths import check_distinct
from tc_fairseq.text import moses, subwords

app = typer.Typer(no_args_is_help=True, help="Learn and apply subword models.")

Workers = Annotated[int | None, typer.Option(min=1, help="Processes for a long text. [default: one a core]")]


class Kind(StrEnum):
    SENTENCEPIECE = "sentencepiece"
    SUBWORD_NMT = "subword-nmt"


@app.command()
def learn(
    files: Annotated[list[str], typer.Argument(help="Text files, all of which share the one model.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="MODEL", help="Where to write the model.")],
    kind: Annotated[Kind, typer.Option(help="The library that learns and applies the model.")] = Kind.SENTENCEPIECE,
    size: Annotated[int, typer.Option(metavar="N", help="At most N pieces, or for subword-nmt N merges.")] = 8000,
) -> None:
    """Learn a BPE model."""
    if plain_name(output) != Path(output).name:
        raise UserError(f"{output} would be compressed, and so of no use as a model. Give it another suffix.")
    check_distinct(inputs=files)
    subwords.learn(kind.value, files, size, output)


@app.command()
def apply(
    model: Annotated[str, typer.Argument(help="A sentencepiece model, subword-nmt's codes, or BART's merges.txt.")],
    source: Input = "-",
    output: Output = "-",
    workers: Workers = None,
) -> None:
    """Cut each line into space-separated pieces."""
    encode = subwords.Subwords.read(model).encode
    write_lines(output, in_processes(lambda line: " ".join(encode(line)), read_lines(source), workers))


@app.command()
def tokenise(
    language: Annotated[str, typer.Argument(help="Whose rules to follow, such as en.")],
    source: Input = "-",
    output: Output = "-",
    workers: Workers = None,
    normalise: Annotated[
        bool, typer.Option("--normalise", help="First normalise punctuation, and remove non-printing characters.")
    ] = False,
) -> None:
    """Tokenise as Moses does, for a model that will be exported with --moses."""
    work = partial(moses.tokenise, language=language, normalise=normalise)
    write_lines(output, in_processes(work, read_lines(source), workers))
