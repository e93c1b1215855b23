"""The commands that make model folders of other people's models."""

from pathlib import Path
from typing import Annotated

import typer

lazy from tc_fairseq.pretrained.bart import read_bart


def import_bart(
    source: Annotated[str, typer.Argument(help="A Hugging Face name or folder, or a fairseq BART checkpoint.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to make.")],
    merges: Annotated[
        Path | None,
        typer.Option(help="GPT-2's vocab.bpe, for a fairseq checkpoint. [default: beside it, else the hub's]"),
    ] = None,
) -> None:
    """Make a BART into an etc_compressor, to use or to train on."""
    read_bart(source, merges=merges).write(output)
