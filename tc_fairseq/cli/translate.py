"""tc-fairseq translate."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from tc_fairseq.cli.job import Job
from tc_fairseq.cli.options import (
    BatchSize,
    Beam,
    Column,
    Compile,
    Compressions,
    Details,
    Device,
    Input,
    Output,
    Pair,
    Precision,
)
from tc_fairseq.cli.progress import line_count, reported
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
from tc_fairseq.files.paths import check_distinct
lazy from tc_fairseq.inference.model import Model


def translate(
    model: Annotated[str, typer.Argument(help="A model folder, or a Hugging Face T5 or Marian.")],
    input_file: Input = "-",
    output: Output = "-",
    pair: Pair = None,
    compressions: Compressions = None,
    column: Column = None,
    details: Details = None,
    nbest: Annotated[int | None, typer.Option(min=1, help="Hypotheses to list in --details. [default: 1]")] = None,
    lenpen: Annotated[
        float | None,
        typer.Option(help="The length penalty: more favours longer output. [default: the model's]"),
    ] = None,
    beam: Beam = None,
    batch_size: BatchSize = None,
    precision: Precision = "auto",
    device: Device = None,
    compiled: Compile = False,
) -> None:
    """Translate each line."""
    check_distinct(inputs=[input_file, compressions])
    if nbest and nbest > 1 and not details:
        raise UserError("the output has one line for each line, so --nbest needs a file of --details. Name one.")
    job, given = Job(input_file, output, details, column, "translation"), compressions and read_lines(compressions)
    total, count = job.count(), line_count(compressions or "-")
    if total is not None and count not in (None, total):
        raise UserError(f"{compressions} has {count:,} lines but {input_file} has {total:,}. Compress that very file.")
    loaded = Model(model, precision=precision, device=device, pair=pair, compile=compiled)
    if job.is_file:
        loaded.check_input(job.texts(), read_lines(compressions) if compressions and count else None)

    def translated(lines: Iterable[str]) -> Iterator[Any]:
        results = loaded.translate_stream(
            lines, compressions=given, beam=beam, nbest=nbest, lenpen=lenpen, batch_size=batch_size, details=True
        )
        return reported(
            results,
            "translated",
            lambda: _closing_words(loaded),
            total=total,
            ready=lambda: loaded.lines_done,
        )

    job.run(translated, at_once=batch_size == 1)


def _closing_words(model: Model) -> str:
    in_compressor = model.compressor.losses.summary() if model.compressor else []
    return "; ".join([model.description, *model.losses.summary(), *(f"to compress, {each}" for each in in_compressor)])
