"""The options that several commands have."""

from typing import Annotated

import typer

Input = Annotated[str, typer.Option("--input", "-i", help="Text to read, a sentence a line; - is standard input.")]
Output = Annotated[str, typer.Option("--output", "-o", help="File to write; - is standard output.")]
Ratio = Annotated[float | None, typer.Option(help="Greatest share of a line to keep. [default: the model's]")]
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
Column = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="Read this column of CSV, TSV, JSON lines or Parquet, and write one more."),
]
Details = Annotated[
    str | None, typer.Option(metavar="FILE", help="Also write a JSON object a line, with all that is known of it.")
]
Pair = Annotated[str | None, typer.Option(help="The languages, such as en-de, if a Hugging Face model knows several.")]
Compile = Annotated[
    bool,
    typer.Option(
        "--compile", help="CPU: compile the decoder, once for each model. Faster, most of all for single lines."
    ),
]
