"""tc-fairseq report: the tables of a recipe's work folder."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines
from tc_fairseq.reports.work import WorkFolder
lazy from tc_fairseq.reports.report import Report
lazy from tc_fairseq.reports.sweep import plot


class Format(StrEnum):
    MARKDOWN = "markdown"
    LATEX = "latex"
    JSON = "json"


SUFFIXES = {".md": Format.MARKDOWN, ".tex": Format.LATEX, ".json": Format.JSON}
PICTURES = (".png", ".pdf", ".svg")


def report(
    work: Annotated[Path, typer.Argument(help="A recipe's work folder, such as runs/wmt14_en_de.")],
    style: Annotated[Format, typer.Option("--format", help="Of standard output.")] = Format.MARKDOWN,
    outputs: Annotated[
        list[Path] | None,
        typer.Option(
            "--output", "-o", help="Also write FILE.md, .tex or .json, or the ratio sweep as .png, .pdf or .svg."
        ),
    ] = None,
    examples: Annotated[int, typer.Option(min=0, help="In Markdown, also show this many compressed test texts.")] = 0,
) -> None:
    """Score every finished system, beside the paper's figures."""
    if unknown := [path for path in outputs or () if path.suffix not in (*SUFFIXES, *PICTURES)]:
        raise UserError(f"{unknown[0]} must end in one of {', '.join([*SUFFIXES, *PICTURES])}.")
    folder = WorkFolder(work)
    if not folder.stamps.is_dir():
        raise UserError(f"{work} has no stamps/, so no recipe has run in it. Name a recipe's work folder.")

    made = Report(folder, examples=examples)
    pages = {Format.MARKDOWN: made.markdown(), Format.LATEX: made.latex(), Format.JSON: made.json()}
    for path in outputs or ():
        if path.suffix in PICTURES:
            plot(made.results, folder.systems, path)
        else:
            write_lines(path, pages[SUFFIXES[path.suffix]])
    write_lines("-", pages[style])
