"""What the `score` commands share: their options for systems, and how they print one system or several."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import Annotated, Any

import typer

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import write_lines
from tc_fairseq.files.paths import check_distinct, input_name
lazy from tc_fairseq.metrics.significance import bootstrap_margin, margin_of_error, paired_bootstrap

Baseline = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="Another system's output: gives the difference, and its paired bootstrap."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of a table.")]

_LABELS = {
    "bleu": "sacreBLEU",
    "multi_bleu": "multi-bleu",
    "chrf": "chrF",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
}
_FORMATS = {"total": "d", "difference": "+.2f", "p_value": ".3f"}


@dataclass
class Scored:
    """One system. `count` gives each line's score under the key `tested`, or its counts, of whose sum `total` is it."""

    scores: dict[str, float]
    tested: str
    count: Callable[[], Sequence[Any]]
    total: Callable[[Any], float] | None = None
    signature: str | None = None

    @classmethod
    def of_means(cls, per_line: Mapping[str, Sequence[float]], tested: str, signature: str | None = None) -> Scored:
        means = {name: fmean(scores) for name, scores in per_line.items()}
        return cls(means, tested, lambda: per_line[tested], signature=signature)

    @cached_property
    def lines(self) -> Sequence[Any]:
        return self.count()

    def margin(self) -> float:
        return bootstrap_margin(self.lines, self.total) if self.total else margin_of_error(self.lines)

    def against(self, baseline: Scored) -> dict[str, float]:
        return {
            "difference": self.scores[self.tested] - baseline.scores[self.tested],
            "p_value": paired_bootstrap(self.lines, baseline.lines, self.total or float),
        }


def only(files: list[str] | None, option: str) -> str | None:
    """An option that takes one file. Repeated, its earlier values would be dropped without a word."""
    if files and len(files) > 1:
        raise UserError(f"{option} is given {len(files)} times, but takes one file. Repeat --hyp for several systems.")
    return files[0] if files else None


def systems_of(hyp: list[str] | None, baseline: list[str] | None, *others: str) -> tuple[list[str], str | None]:
    """The files of the systems, and that of the baseline. `others` are the command's other inputs."""
    systems, base = hyp or ["-"], only(baseline, "--baseline")
    check_distinct(inputs=[*others, *systems, base])
    return systems, base


def print_scores(score: Callable[[str], Scored], systems: list[str], baseline: str | None, *, as_json: bool) -> None:
    scored = {file: score(file) for file in dict.fromkeys(filter(None, [baseline, *systems]))}
    tests = {file: scored[file].against(scored[baseline]) if baseline else {} for file in systems}
    first = scored[systems[0]]
    if as_json:
        signed = {"signature": first.signature} if first.signature else {}
        objects = [scored[file].scores | tests[file] | signed for file in systems]
        print(json.dumps(objects if len(objects) > 1 else objects[0]))
    elif len(systems) == 1:
        _print_aligned(_one_system(first, tests[systems[0]]))
    else:
        rows = [_row(file, each, tests.get(file, {}) if file != baseline else {}) for file, each in scored.items()]
        fullest = max(rows, key=len)
        headings = list(fullest)
        _print_aligned([headings, *([row.get(heading, "") for heading in headings] for row in rows)])
        write_lines("-", filter(None, ["± is half the 95% confidence interval", first.signature]))


def _one_system(system: Scored, test: dict[str, float]) -> list[list[str]]:
    rows = [list(cell) for cell in _cells(system.scores).items()]
    if test:
        gap, name = test["difference"], _LABELS.get(system.tested, system.tested)
        # The readers' commands label their rows with their keys.
        label = "p-value" if system.tested in _LABELS else "p_value"
        rows.append([label, f"{test['p_value']:.3f} ({name} is {gap:+.2f} against the baseline's)"])
    return [*rows, ["signature", system.signature]] if system.signature else rows


def _row(file: str, system: Scored, test: dict[str, float]) -> dict[str, str]:
    scores = {name: score for name, score in system.scores.items() if not name.endswith("_margin")}
    row = {"system": input_name(file), **_cells(scores | test)}
    row[_LABELS.get(system.tested, system.tested)] += f" ± {system.margin():.2f}"
    return row


def _cells(scores: dict[str, float]) -> dict[str, str]:
    return {_LABELS.get(name, name): format(score, _FORMATS.get(name, ".2f")) for name, score in scores.items()}


def _print_aligned(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    write_lines("-", ("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows))
