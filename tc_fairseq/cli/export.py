"""tc-fairseq export: from checkpoints to a model folder."""

from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.cli.options import Ratio
from tc_fairseq.cli.readers import TuneOn, threshold_tuner
from tc_fairseq.errors import UserError
lazy from tc_fairseq.checkpoints import export as exporting
lazy from tc_fairseq.checkpoints.averaging import last_checkpoints
lazy from tc_fairseq.networks.readers.config import SPAN_READING


def export(
    checkpoints: Annotated[list[Path], typer.Argument(help="Checkpoints to average, or the --save-dir of a training.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to make.")],
    subwords: Annotated[Path | None, typer.Option(help="The sentencepiece model or subword-nmt codes.")] = None,
    last: Annotated[
        int | None, typer.Option(min=1, help="How many of a --save-dir's newest checkpoints to average. [default: 1]")
    ] = None,
    compressor: Annotated[
        Path | None,
        typer.Option(help="A compressor's folder, to put inside bef, bdf or bbf. A reader gets that of its training."),
    ] = None,
    data: Annotated[Path | None, typer.Option(help="Binarised data with the dictionaries of a stock model.")] = None,
    ratio: Ratio = None,
    beam: Annotated[int | None, typer.Option(min=1, help="The folder's default beam. [default: 5]")] = None,
    lenpen: Annotated[
        float | None, typer.Option(help="The length penalty. [default: 1 to translate; to compress, training's or 0.5]")
    ] = None,
    coverage: Annotated[
        float | None, typer.Option(help="ETC: Eq. 6's coverage penalty; the paper has 0.2. [default: training's, or 0]")
    ] = None,
    moses: Annotated[
        bool,
        typer.Option(
            "--moses", help="The model was trained on Moses' tokens: tokenise its input and detokenise its output."
        ),
    ] = False,
    normalise: Annotated[
        bool, typer.Option("--normalise", help="With --moses: the training text was tokenised with --normalise.")
    ] = False,
    no_ema: Annotated[
        bool, typer.Option("--no-ema", help="After --store-ema: take the trained weights, not their moving average.")
    ] = False,
    tune_on: TuneOn = None,
) -> None:
    """Average checkpoints into a model folder that holds all it needs."""
    if len(checkpoints) == 1 and checkpoints[0].is_dir() and not (checkpoints[0] / "config.json").exists():
        checkpoints = last_checkpoints(checkpoints[0], last or 1)
    elif last is not None:
        raise UserError("--last picks among the checkpoints of a --save-dir. Name that folder alone, or leave it out.")
    folder = exporting.export(
        checkpoints,
        subwords=subwords,
        compressor=compressor,
        data=data,
        ratio=ratio,
        beam=beam,
        lenpen=lenpen,
        coverage=coverage,
        moses=moses or None,
        normalise=normalise or None,
        no_ema=no_ema,
    )
    if tune_on and folder.settings.task != SPAN_READING:
        raise UserError("only a span reader has a threshold for abstaining. Leave out --tune-on.")
    folder.write(output, threshold_tuner(tune_on))
    for note in folder.notes:
        typer.echo(f"{output}: {note}", err=True)
