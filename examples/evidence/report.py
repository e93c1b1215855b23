"""Set each finished system of the work folder that we are in against `plain`, and write results.md and results.json."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np

from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.metrics.bleu import bleu
from tc_fairseq.reports import gains
from tc_fairseq.reports.tables import Row, table
from tc_fairseq.reports.work import cost, finished, found_in, speeds

WORK = Path()
SETS = {"valid": "translations.valid", "test": "translations"}
TEXTS = {"de": "text/translation", "fr": "french/text"}
SCORES = {
    "seeds": ("Seeds", ".0f"),
    "bleu": ("sacreBLEU", ".2f"),
    "deviation": ("Deviation", ".2f"),
    "gain": ("Gain", "+.2f"),
    "p_value": ("p", ".3f"),
    "swapped": ("If swapped", "+.2f"),
}
COSTS = {
    "parameters": ("Parameters", ",.0f"),
    "updates": ("Updates", ",.0f"),
    "training_speed": ("Tokens/s", ",.0f"),
    "training_seconds": ("Training (s)", ",.0f"),
    "earlier_loss": ("Validation loss at two thirds", ".2f"),
    "loss": ("At the end", ".2f"),
}
LEGEND = (
    "sacreBLEU (`{}`) is the mean over seeds, with their standard deviation. Gains are over `plain` in that language; "
    "p is a paired bootstrap over sentences. If swapped: the change when each line gets the next one's compression."
)


def language_of(system: str) -> str:
    return "fr" if system.endswith("_fr") else "de"


def outputs(folder: str, split: str) -> dict[str, np.ndarray]:
    runs = defaultdict(list)
    for name, lines in finished(WORK, folder).items():
        runs[name.partition(".seed")[0]].append(lines)
    systems = sorted(runs, key=lambda system: (language_of(system), "_" in system, not system.startswith("plain")))
    return {system: gains.statistics_of(runs[system], references(language_of(system), split)) for system in systems}


def references(language: str, split: str) -> list[str]:
    return list(read_lines(f"{TEXTS[language]}/{split}.{language}"))


def scores(split: str) -> dict[str, Row]:
    systems, swapped = outputs(SETS[split], split), outputs(f"translations.{split}.swapped", split)
    sources, rows = list(read_lines(f"text/translation/{split}.en")), {}
    for name, system in systems.items():
        plain = "plain_fr" if language_of(name) == "fr" else "plain"
        baseline = None if name == plain else systems.get(plain)
        rows[name] = gains.compare(system, baseline)
        if baseline is not None:
            rows[name] |= gains.by_length(system, baseline, sources)
        if name in swapped and swapped[name].shape == system.shape:
            rows[name]["swapped"] = gains.mean_bleu(swapped[name]) - rows[name]["bleu"]
    return rows


def training(system: str) -> Row:
    """Of the first seed."""
    row = cost(system) | speeds(WORK, system)
    losses = found_in(WORK / f"logs/checkpoints/{system}.log", r"subset \| loss ([\d.]+).*num_updates (\d+)")
    if by_update := {int(updates): float(loss) for loss, updates in losses}:
        last = max(by_update)
        earlier = min(by_update, key=lambda update: abs(update - last * 2 / 3))
        row |= {"updates": last, "loss": by_update[last], "earlier_loss": by_update[earlier]}
    return row


def main() -> None:
    results = {split: rows for split in SETS if (rows := scores(split))}
    costs = {system: training(system) for system in results.get("valid", ())}
    page = []
    for split, rows in results.items():
        lengths = {key: (key, "+.2f") for row in rows.values() for key in row if key.endswith("words")}
        page += [f"## {split}", "", *table("System", rows, SCORES | lengths), ""]
    page += ["## Training", "", *table("System", costs, COSTS), "", LEGEND.format(bleu(["a"], ["a"])[1])]

    for split, rows in results.items():
        for system, row in rows.items():
            costs.setdefault(system, {}).update({k if split == "test" else f"valid_{k}": v for k, v in row.items()})
    write_lines("results.json", [json.dumps(costs, indent=2)])
    write_lines("results.md", page)
    write_lines("-", page)


if __name__ == "__main__":
    main()
