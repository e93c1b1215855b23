"""The commands that run model folders. They import torch only once they run."""

from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.cli.progress import line_count, reported
from tc_fairseq.errors import UserError
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.length import DEFAULT_RATIO, check_ratio
from tc_fairseq.text.lines import read_lines, write_lines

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
) -> None:
    """Compress each line to its backbone."""
    share = check_ratio(DEFAULT_RATIO if ratio is None else ratio)
    lines = read_lines(input_file)
    if model in BASELINES and not Path(model).is_dir():
        write_lines(output, (BASELINES[model](line, share) for line in lines))
        return
    total = line_count(input_file)
    from tc_fairseq.hub.model import Model

    loaded = Model(model, precision=precision, device=device)
    results = loaded.compress_stream(lines, ratio=ratio, beam=beam, batch_size=batch_size, kept_words=kept_words)
    write_lines(
        output,
        reported(results, "compressed", lambda: f"{loaded.description}; {loaded.tally}", total=total),
        at_once=batch_size == 1,
    )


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
    from tc_fairseq.hub.model import Model

    loaded = Model(model, precision=precision, device=device)
    results = loaded.translate_stream(lines, compressions=given, beam=beam, batch_size=batch_size)
    write_lines(output, reported(results, "translated", loaded.description, total=total), at_once=batch_size == 1)


def import_bart(
    source: Annotated[str, typer.Argument(help="A Hugging Face name or folder, or a fairseq BART checkpoint.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to make.")],
    merges: Annotated[
        Path | None,
        typer.Option(help="GPT-2's vocab.bpe, for a fairseq checkpoint. [default: beside it, else the hub's]"),
    ] = None,
) -> None:
    """Make a BART into an etc_compressor, to use or to train on."""
    from tc_fairseq.hub.bart import read_bart

    read_bart(source, merges=merges).write(output, ("src", "tgt"))
