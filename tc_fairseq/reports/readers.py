"""The scores of a work folder's readers, on each test set and each probing task."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from tc_fairseq.corpora.nli import read_nli
from tc_fairseq.corpora.predictions import read_predictions
from tc_fairseq.corpora.race import read_race
from tc_fairseq.corpora.squad import read_squad
from tc_fairseq.files.records import read_json
from tc_fairseq.metrics.accuracy import hans_per_pair, mnli_per_pair, race_per_question
from tc_fairseq.metrics.significance import margin_of_error
from tc_fairseq.metrics.squad import abstaining, squad_per_question
from tc_fairseq.reports.gains import p_value
from tc_fairseq.reports.tables import Part, Row, cells_of
from tc_fairseq.reports.work import WorkFolder

type Scores = dict[str, list[float]]  # for each metric, each example's score; the first metric is tested

SETS: dict[str, Any] = {
    "race": (read_race, race_per_question),
    "matched": (read_nli, mnli_per_pair),
    "mismatched": (read_nli, mnli_per_pair),
    "hans": (read_nli, hans_per_pair),
    "hans_pairs": (read_nli, hans_per_pair),
}
MAIN_SETS = ("squad", "race", "matched")  # in JSON, the metrics of the others start with their set's name
FORMATS = {"total": ",d", "seeds": "d", "p_value": ".3f"}
LEGEND = (
    "margin: half the 95% interval of the first score, from the sampling of examples alone. "
    "p_value: of that score, against the plain reader with the same encoder and options."
)


def readers(work: WorkFolder) -> Part:
    found: dict[str, dict[str, list[Scores]]] = defaultdict(lambda: defaultdict(list))  # set: system: seeds
    for pattern in (*(f"predictions/*/{name}" for name in ("squad", *SETS)), "probing/*"):
        for system, runs in work.runs(pattern).items():
            for run in runs:
                for name, scores in _scores(work.path, pattern.replace("*", run)):
                    found[name][system].append(scores)

    part = Part(legend=LEGEND)
    for name, systems in found.items():
        rows = _rows(systems, work)
        part.add(rows, "" if name in MAIN_SETS else f"{name}_")
        columns = {metric: (metric, FORMATS.get(metric, ".2f")) for row in rows.values() for metric in row}
        part.tables[name] = cells_of(rows, columns)
    return part


def _scores(work: Path, step: str) -> Iterator[tuple[str, Scores]]:
    """One step's scores on each set."""
    output = work / step
    if step.startswith("probing/"):
        yield from ((task, {"accuracy": scores}) for task, scores in read_json(output).items())
    elif output.name == "squad":
        questions, details = read_squad(work / "data/test/squad.json"), read_json(output / "details.json")
        tuned = read_predictions(output / "answers.json", questions)
        untuned = [abstaining(details[each.id]["text"], details[each.id]["null_odds"], 0) for each in questions]
        for name, answers in (("squad", tuned), ("squad_untuned", untuned)):
            scores = squad_per_question(answers, questions)
            yield name, {"f1": scores["f1"], **scores}
    else:
        read, metric = SETS[output.name]
        examples = read(work / f"data/test/{output.name}.jsonl")
        yield output.name, metric(read_predictions(output / "answers.json", examples), examples)


def _rows(systems: dict[str, list[Scores]], work: WorkFolder) -> dict[str, Row]:
    tested = {name: np.column_stack([next(iter(seed.values())) for seed in seeds]) for name, seeds in systems.items()}
    rows = {}
    for name, seeds in systems.items():
        row = {metric: fmean(fmean(scores[metric]) for scores in seeds) for metric in seeds[0]}
        row |= {"margin": margin_of_error(tested[name].mean(axis=1)), "total": len(tested[name]), "seeds": len(seeds)}
        if (baseline := work.systems[name].get("baseline", "")) in tested:
            row["p_value"] = p_value(tested[name], tested[baseline])
        rows[name] = row
    return rows
