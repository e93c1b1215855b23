"""The scores of a work folder's translators, and the paper's tables of them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from statistics import fmean
from typing import Any

from tc_fairseq.metrics import bleu
from tc_fairseq.metrics.significance import paired_bootstrap
from tc_fairseq.reports.tables import Row, cells_of
from tc_fairseq.reports.work import cost, speeds

COLUMNS = {
    "paper": ("Paper's multi-bleu", ".2f"),
    "multi_bleu": ("multi-bleu", ".2f"),
    "split_bleu": ("Compound-split BLEU", ".2f"),
    "bleu": ("sacreBLEU", ".2f"),
    "seeds": ("Seeds", ".0f"),
    "paper_parameters": ("Paper's parameters", ",.0f"),
    "parameters": ("Parameters", ",.0f"),
    "paper_training_seconds": ("Paper's training (s)", ",.0f"),
    "training_seconds": ("Training (s)", ",.0f"),
    "training_speed": ("Training (tokens/s)", ",.0f"),
    "compression_speed": ("Compression (lines/s)", ",.0f"),
    "translation_speed": ("Translation (lines/s)", ",.0f"),
}
LEGEND = (
    "multi-bleu: on Moses' tokens, as in the paper. Compound-split: the same with hyphens set apart. sacreBLEU: {}. "
    "++ and +: better than the plain model of that size at p below 0.01 and 0.05, by paired bootstrap of sacreBLEU."
)


def translator_rows(
    work: Path, translations: Mapping[str, list[str]], references: list[str], language: str | None = None
) -> dict[str, Row]:
    """Means over seeds; significance compares first seeds. With a `language`, multi-bleu is on Moses' tokens."""

    def tokenised(lines: list[str]) -> list[str]:
        return bleu.moses_tokenised(lines, language) if language else lines

    runs, wanted = defaultdict(list), tokenised(references)
    for name, lines in translations.items():
        tokens = tokenised(lines)
        scores = {
            "bleu": bleu.bleu(lines, references)[0],
            "multi_bleu": bleu.multi_bleu(tokens, wanted),
            "chrf": bleu.chrf(lines, references),
        }
        if language:
            scores["split_bleu"] = bleu.multi_bleu(_compounds_split(tokens), _compounds_split(wanted))
        runs[name.partition(".seed")[0]].append(scores | cost(name, work) | speeds(work, name))

    rows = {}
    for system in sorted(runs, key=lambda system: system != "plain"):
        rows[system] = {
            metric: fmean(run[metric] for run in runs[system] if metric in run) for metric in runs[system][0]
        }
        rows[system]["seeds"] = len(runs[system])
        if system != (plain := baseline_of(system)) and {system, plain} <= translations.keys():
            ours, theirs = (bleu.bleu_statistics_per_line(translations[name], references) for name in (system, plain))
            rows[system]["p_value"] = paired_bootstrap(ours, theirs, bleu.bleu_from_statistics)
    return rows


def baseline_of(system: str) -> str:
    return "plain_big" if system.endswith("_big") else "plain"


def paper_table(rows: Mapping[str, Row], table: Mapping[str, Any]) -> list[list[str]]:
    """The finished systems of one entry of tables.json, beside the paper's figures."""
    shown = {system: {**rows[system], **paper} for system, paper in table["systems"].items() if system in rows}
    header, *body = cells_of("System", shown, COLUMNS)
    for cells, (system, row) in zip(body, shown.items(), strict=True):
        if "p_value" in row and row["bleu"] > rows[baseline_of(system)]["bleu"]:
            cells[header.index("sacreBLEU")] += "+" * ((row["p_value"] < 0.05) + (row["p_value"] < 0.01))
    return [header, *body]


def _compounds_split(lines: list[str]) -> list[str]:
    return [re.sub(r"(?<=\S)-(?=\S)", " ##AT##-##AT## ", line) for line in lines]
