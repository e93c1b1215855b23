"""tc-fairseq subwords: learn a subword model, and cut text into its pieces."""

from enum import Enum
from typing import Annotated

import typer

from tc_fairseq.text import subwords
from tc_fairseq.text.lines import read_lines, write_lines
from tc_fairseq.text.moses import tokenise

app = typer.Typer(no_args_is_help=True, help="Learn and apply subword models.")


class Kind(str, Enum):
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
    subwords.learn(kind.value, files, size, output)


@app.command()
def apply(
    model: Annotated[
        str, typer.Argument(help="A sentencepiece model, a subword-nmt codes file, or BART's merges.txt.")
    ],
    source: Annotated[str, typer.Option("--input", "-i", metavar="FILE", help="Text; - is standard input.")] = "-",
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="Pieces; - is standard output.")] = "-",
    moses: Annotated[
        str | None, typer.Option(metavar="LANG", help="First tokenise with Moses' rules, such as en.")
    ] = None,
) -> None:
    """Cut each line into space-separated pieces."""
    encode = subwords.Subwords.read(model).encode
    lines = (tokenise(line, moses) if moses else line for line in read_lines(source))
    write_lines(output, (" ".join(encode(line)) for line in lines))
