"""Tables in Markdown and in LaTeX. Every cell is text: nothing in one is read as markup."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

Row = dict[str, float]
Columns = Mapping[str, tuple[str, str]]  # metric: (heading, format)
Cells = Sequence[Sequence[str]]  # the first row is the header

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", **{c: f"\\{c}" for c in "&%$#_{}"}}


@dataclass
class Part:
    """What a report says about one kind of system."""

    results: dict[str, Row] = field(default_factory=dict)
    tables: dict[str, Cells] = field(default_factory=dict)  # by title
    legend: str = ""
    signature: str = ""  # of its metric

    def add(self, rows: Mapping[str, Row], prefix: str = "") -> None:
        for system, row in rows.items():
            self.results.setdefault(system, {}).update({prefix + metric: value for metric, value in row.items()})


def cells_of(rows: Mapping[str, Row], columns: Columns) -> list[list[str]]:
    """Without the columns that no row has."""
    shown = {key: column for key, column in columns.items() if any(key in row for row in rows.values())}
    body = [
        [name, *(format(row[k], spec) if k in row else "" for k, (_, spec) in shown.items())]
        for name, row in rows.items()
    ]
    return [["System", *(heading for heading, _ in shown.values())], *body]


def markdown_text(text: str) -> str:
    # An underscore inside a word is no markup, and most systems' names have one.
    return re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def latex_text(text: str) -> str:
    return " ".join(text.split()).translate(str.maketrans(_LATEX))


def markdown(cells: Cells) -> list[str]:
    """Padded, so that it also reads well in a terminal."""
    rows = [list(map(markdown_text, row)) for row in cells]
    first, *widths = (max(2, *map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *(":".rjust(width, "-") for width in widths)])
    return [
        "| " + " | ".join([name.ljust(first), *map(str.rjust, values, widths, strict=True)]) + " |"
        for name, *values in rows
    ]


def latex(cells: Cells) -> list[str]:
    header, *body = (" & ".join(map(latex_text, row)) + r" \\" for row in cells)
    return [
        rf"\begin{{tabular}}{{l{'r' * (len(cells[0]) - 1)}}}",
        r"\hline",
        header,
        r"\hline",
        *body,
        r"\hline",
        r"\end{tabular}",
    ]
