"""The commands that run model folders. They import torch only once they run."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.cli.progress import line_count, reported
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.files.shards import SHARD_LINES, digest, in_shards
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.length import DEFAULT_RATIO, check_ratio
lazy from tc_fairseq.inference.model import Model

Input = Annotated[str, typer.Option("--input", "-i", help="Text to read, a sentence a line; - is standard input.")]
Output = Annotated[str, typer.Option("--output", "-o", help="File to write; - is standard output.")]
Ratio = Annotated[
    float | None, typer.Option(help="Greatest share of a line's subwords to keep. [default: the model's]")
]
Beam = Annotated[int | None, typer.Option(min=1, help="Hypotheses kept for each line. [default: the model's]")]
BatchSize = Annotated[
    int | None, typer.Option(min=1, help="Lines a batch; 1 answers each line at once. [default: 192; on a GPU 512]")
]
Precision = Annotated[
    str,
    typer.Option(
        help="float32 (exact; the same as auto), bfloat16, float16 (GPU), or int8 (CPU: fastest, and prunes beams)."
    ),
]
Compressions = Annotated[
    str | None, typer.Option(help="A compression of each line, as text, in place of the model's own compressor.")
]
Device = Annotated[
    str | None, typer.Option(help="cpu, cuda:1, or a list such as cuda:0,cuda:1. [default: every GPU, else cpu]")
]


def compress(
    model: Annotated[
        str,
        typer.Argument(
            help=f"A model folder, a BART such as facebook/bart-large-cnn, or a baseline: {', '.join(BASELINES)}."
        ),
    ],
    input_file: Input = "-",
    output: Output = "-",
    ratio: Ratio = None,
    beam: Beam = None,
    batch_size: BatchSize = None,
    precision: Precision = "auto",
    device: Device = None,
    kept_words: Annotated[
        bool, typer.Option("--kept-words", help="ITC: give the kept words, not generated text.")
    ] = False,
    shards: Annotated[
        Path | None,
        typer.Option(help="A folder for finished parts: the same command resumes there, or helps from another node."),
    ] = None,
) -> None:
    """Compress each line to its backbone."""
    share = check_ratio(DEFAULT_RATIO if ratio is None else ratio)
    lines, is_baseline = read_lines(input_file), model in BASELINES and not Path(model).is_dir()
    total = line_count(input_file) if shards or not is_baseline else None
    if shards and total is None:
        raise UserError("--shards reads its input more than once, so it cannot be a pipe. Name a file with --input.")
    if not is_baseline:
        loaded = Model(model, precision=precision, device=device)

    def compressed(lines: Iterable[str], verb: str, total: int | None) -> Iterable[str]:
        if is_baseline:
            return (BASELINES[model](line, share) for line in lines)
        results = loaded.compress_stream(lines, ratio=ratio, beam=beam, batch_size=batch_size, kept_words=kept_words)
        return reported(
            results,
            verb,
            lambda: f"{loaded.description}; {loaded.tally}",
            total=total,
            ready=lambda: loaded.lines_done,
            figures=lambda: {"cap_hits": loaded.tally.cap_hits, "texts": loaded.tally.texts},
        )

    if not shards:
        write_lines(output, compressed(lines, "compressed", total), at_once=batch_size == 1)
        return
    files = [digest(path) for path in sorted(Path(model).glob("*.*")) if path.is_file()]
    settings = {"model": files or model, "options": [ratio, beam, batch_size, precision, kept_words]}
    count = -(-(total or 0) // SHARD_LINES)

    def work(shard: Sequence[str], number: int) -> Iterable[str]:
        return compressed(shard, f"shard {number:,} of {count:,}: compressed", len(shard))

    write_lines(output, in_shards(work, Path(input_file), shards, settings))


def translate(
    model: Annotated[Path, typer.Argument(help="A model folder.")],
    input_file: Input = "-",
    output: Output = "-",
    compressions: Compressions = None,
    beam: Beam = None,
    batch_size: BatchSize = None,
    precision: Precision = "auto",
    device: Device = None,
) -> None:
    """Translate each line."""
    lines, given = read_lines(input_file), read_lines(compressions) if compressions else None
    total, count = line_count(input_file), line_count(compressions or "-")
    if total is not None and count not in (None, total):
        raise UserError(f"{compressions} has {count:,} lines but {input_file} has {total:,}. Compress that very file.")
    loaded = Model(model, precision=precision, device=device)
    results = loaded.translate_stream(lines, compressions=given, beam=beam, batch_size=batch_size)
    write_lines(
        output,
        reported(results, "translated", loaded.description, total=total, ready=lambda: loaded.lines_done),
        at_once=batch_size == 1,
    )
