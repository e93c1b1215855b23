"""tc-fairseq report: the tables of a translation recipe's work folder."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.files.records import read_json
from tc_fairseq.reports import tables
from tc_fairseq.reports.work import finished
lazy from tc_fairseq.metrics.bleu import bleu
lazy from tc_fairseq.reports.sweep import plot
lazy from tc_fairseq.reports.translation import LEGEND, paper_table, translator_rows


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
) -> None:
    """Score every finished translator, beside the paper's figures."""
    if unknown := [path for path in outputs or () if path.suffix not in (*SUFFIXES, *PICTURES)]:
        raise UserError(f"{unknown[0]} must end in one of {', '.join([*SUFFIXES, *PICTURES])}.")
    languages = [path.suffix[1:] for path in work.glob("text/translation/test.*") if path.suffix != ".en"]
    if len(languages) != 1:
        raise UserError(f"{work} has no test set in text/translation. Name the work folder of a translation recipe.")

    plan = read_json(work / "tables.json") if (work / "tables.json").exists() else {}
    rows = {}
    for test in dict.fromkeys(["test", *(table.get("test", "test") for table in plan.get("tables", ()))]):
        references = list(read_lines(work / f"text/translation/{test}.{languages[0]}"))
        translations = finished(work, "translations" if test == "test" else f"translations.{test}")
        rows[test] = translator_rows(work, translations, references, languages[0])
    wanted = plan.get("tables") or [{"title": "Translators", "systems": {system: {} for system in rows["test"]}}]
    made = {table["title"]: paper_table(rows[table.get("test", "test")], table) for table in wanted}
    made = {title: cells for index, (title, cells) in enumerate(made.items()) if len(cells) > (2 if index else 1)}
    notes = [
        LEGEND.format(bleu(["."], ["."])[1]),
        *(line for path in sorted(work.glob("notes/*")) for line in read_lines(path)),
    ]

    results = {system: dict(row) for system, row in rows.pop("test").items()}
    for test, others in rows.items():
        for system in others.keys() & results.keys():
            results[system] |= {
                f"{test}_{key}": value for key, value in others[system].items() if key.endswith(("bleu", "p_value"))
            }
    pages = {
        Format.MARKDOWN: [
            *(
                line
                for title, cells in made.items()
                for line in [f"### {tables.markdown_text(title)}", "", *tables.markdown(cells), ""]
            ),
            *map(tables.markdown_text, notes),
        ],
        Format.LATEX: [
            *(
                line
                for title, cells in made.items()
                for line in [rf"\paragraph{{{tables.latex_text(title)}}}", *tables.latex(cells), ""]
            ),
            *map(tables.latex_text, notes),
        ],
        Format.JSON: [json.dumps(results, indent=2)],
    }
    for path in outputs or ():
        if path.suffix in PICTURES:
            if "sweep" not in plan:
                raise UserError(f"{work} has no ratio sweep to plot. examples/wmt14_en_de has one.")
            plot(results, plan["sweep"], path)
        else:
            write_lines(path, pages[SUFFIXES[path.suffix]])
    write_lines("-", pages[style])
