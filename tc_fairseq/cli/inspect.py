"""tc-fairseq inspect: one HTML page that shows the inside of a model."""

from itertools import islice
from pathlib import Path
from typing import Annotated

import typer
lazy from jinja2 import Template

from tc_fairseq.cli.options import Compressions, Input, Pair
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.files.paths import check_distinct
lazy from tc_fairseq.inference import inspection
lazy from tc_fairseq.inference.model import Model

MOST_LINES = 50


def inspect(
    model: Annotated[str, typer.Argument(help="A compressor or a translator, as `compress` and `translate` take one.")],
    input_file: Input = "-",
    output: Annotated[str, typer.Option("--output", "-o", help="The page to write; - is standard output.")] = "-",
    compressions: Compressions = None,
    pair: Pair = None,
) -> None:
    """Show the kept words, fertility, gate and attention for a few sentences, as one HTML page."""
    check_distinct(inputs=[input_file, compressions])
    lines = list(islice(read_lines(input_file), MOST_LINES + 1))
    if len(lines) > MOST_LINES:
        raise UserError(f"a page shows up to {MOST_LINES} lines, but the input has more. Pick some, as with `head`.")
    given = list(islice(read_lines(compressions), MOST_LINES + 1)) if compressions else [None] * len(lines)
    if len(given) != len(lines):
        raise UserError(f"{compressions} must have a line for each of the {len(lines)} inputs. Compress those lines.")

    loaded = Model(model, device="cpu", pair=pair)
    views = [inspection.inspect(loaded, *each) for each in zip(lines, given, strict=True)]
    page = Template(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True, trim_blocks=True)
    write_lines(output, [page.render(name=loaded.folder.name, settings=loaded.settings, views=views)])
