"""tc-fairseq compress."""

import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any
lazy from importlib.metadata import version

import typer

from tc_fairseq.cli.job import Job
from tc_fairseq.cli.options import BatchSize, Beam, Column, Compile, Details, Device, Input, Output, Precision, Ratio
from tc_fairseq.cli.progress import reported
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean, write_lines
from tc_fairseq.files.shards import SHARD_LINES, in_shards
from tc_fairseq.text.baselines import BASELINES, WITH_BUDGET
from tc_fairseq.text.length import DEFAULT_RATIO, check_ratio, ratio_for
from tc_fairseq.text.results import Result
from tc_fairseq.text.units import split_words
lazy from tc_fairseq.checkpoints.hashes import fingerprint
lazy from tc_fairseq.inference.model import Model


def compress(
    model: Annotated[
        str,
        typer.Argument(
            help="A model folder; a Hugging Face summariser (BART) or token classifier (LLMLingua-2); or a baseline: "
            f"{', '.join(BASELINES)}."
        ),
    ],
    input_file: Input = "-",
    output: Output = "-",
    ratio: Ratio = None,
    words: Annotated[int | None, typer.Option(min=1, help="Most words to keep of a line, in place of --ratio.")] = None,
    kept_words: Annotated[
        bool | None,
        typer.Option("--kept-words/--no-kept-words", help="ITC: give the kept words. [default: the model's]"),
    ] = None,
    fill: Annotated[
        bool | None,
        typer.Option("--fill/--no-fill", help="Keep words until the budget is spent. [default: the model's]"),
    ] = None,
    keep: Annotated[
        list[str] | None, typer.Option(metavar="TEXT", help="Never drop this where it occurs. Repeat for several.")
    ] = None,
    column: Column = None,
    details: Details = None,
    beam: Beam = None,
    batch_size: BatchSize = None,
    precision: Precision = "auto",
    device: Device = None,
    compiled: Compile = False,
    shards: Annotated[
        Path | None,
        typer.Option(help="A folder for finished parts: the same command resumes there, or helps from another node."),
    ] = None,
) -> None:
    """Compress each line to its backbone."""
    job = Job(input_file, output, details, column, "compression")
    options: dict[str, Any] = {
        "ratio": ratio,
        "words": words,
        "kept_words": kept_words,
        "fill": fill,
        "keep": keep or (),
        "beam": beam,
    }
    check_ratio(ratio or 0)
    if words and ratio is not None:
        raise UserError("--ratio and --words are both budgets. Give one of them.")
    if shards and (column or details):
        raise UserError("--shards keeps plain lines only. Leave out --column and --details.")
    if shards and not job.is_file:
        raise UserError("--shards reads its input more than once, so it cannot be a pipe. Name a file with --input.")
    is_baseline = model in BASELINES and not Path(model).is_dir()
    if is_baseline and (beam or kept_words or keep or compiled or fill is not None):
        raise UserError(
            f"{model} is a baseline, with no model. Leave out --beam, --kept-words, --keep, --fill and --compile."
        )
    if is_baseline and words and model not in WITH_BUDGET:
        raise UserError(f"{model} has no budget. Leave out --words, or use {' or '.join(WITH_BUDGET)}.")

    total = job.count() if shards or not is_baseline else None
    loaded = None if is_baseline else Model(model, precision=precision, device=device, compile=compiled)

    def compressed(lines: Iterable[str], verb: str = "compressed", total: int | None = total) -> Iterator[Any]:
        if loaded is None:
            return (_by_baseline(model, clean(line), ratio, words).details() for line in lines)
        return reported(
            loaded.compress_stream(lines, **options, batch_size=batch_size, details=True),
            verb,
            lambda: "; ".join([loaded.description, str(loaded.tally), *loaded.losses.summary()]),
            total=total,
            ready=lambda: loaded.lines_done,
            figures=lambda: {"cap_hits": loaded.tally.cap_hits, "texts": loaded.tally.texts},
        )

    def compressed_shard(shard: Sequence[str], number: int) -> Iterator[str]:
        verb = f"shard {number:,} of {math.ceil((total or 0) / SHARD_LINES):,}: compressed"
        return (result["text"] for result in compressed(shard, verb, len(shard)))

    if shards:
        files = fingerprint(Path(model)) if Path(model).is_dir() else model
        settings = {
            "model": files,
            "version": version("tc-fairseq"),
            "precision": precision,
            "compile": compiled,
            **options,
        }
        write_lines(output, in_shards(compressed_shard, Path(input_file), shards, settings))
    else:
        job.run(compressed, at_once=batch_size == 1)


def _by_baseline(name: str, line: str, ratio: float | None, words: int | None) -> Result:
    if words:
        ratio = ratio_for(words, len(split_words(line)))
    return Result(BASELINES[name](line, DEFAULT_RATIO if ratio is None else ratio))
