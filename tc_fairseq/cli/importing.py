"""The commands that make model folders of other people's models."""

from pathlib import Path
from typing import Annotated

import typer

lazy from tc_fairseq.pretrained.bart import read_bart
lazy from tc_fairseq.pretrained.families import import_compressor as read_compressor
lazy from tc_fairseq.pretrained.families import import_translator as read_translator

Folder = Annotated[Path, typer.Option("--output", "-o", help="The model folder to make.")]


def import_bart(
    source: Annotated[str, typer.Argument(help="A Hugging Face name or folder, or a fairseq BART checkpoint.")],
    output: Folder,
    merges: Annotated[
        Path | None,
        typer.Option(help="GPT-2's vocab.bpe, for a fairseq checkpoint. [default: beside it, else the hub's]"),
    ] = None,
) -> None:
    """Make a BART into an etc_compressor, to use or to train on."""
    read_bart(source, merges=merges).write(output)


def import_compressor(
    name: Annotated[str, typer.Argument(help="A token classifier (LLMLingua-2) or a BART: its hub name or folder.")],
    output: Folder,
) -> None:
    """Make a pretrained compressor into a model folder, which a translator's folder can hold."""
    read_compressor(name).write(output)


def import_translator(
    name: Annotated[str, typer.Argument(help="A T5 or a Marian (OPUS-MT): a Hugging Face name or folder.")],
    output: Folder,
    pair: Annotated[str | None, typer.Option(help="The languages, such as en-de, where it knows several.")] = None,
) -> None:
    """Make a pretrained translator into a model folder, to use or to start aided models from."""
    read_translator(name, pair=pair).write(output)
