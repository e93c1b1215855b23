"""Score every finished reader of the work folder that we are in, and write results.md and results.json."""

import json
import re
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from results import COST_COLUMNS

from tc_fairseq.corpora.nli import read_nli
from tc_fairseq.corpora.predictions import read_predictions
from tc_fairseq.corpora.race import read_race
from tc_fairseq.corpora.squad import read_squad
from tc_fairseq.files.lines import write_lines
from tc_fairseq.files.records import read_json
from tc_fairseq.metrics.accuracy import hans_per_pair, mnli_per_pair, race_per_question
from tc_fairseq.metrics.significance import margin_of_error, paired_bootstrap
from tc_fairseq.metrics.squad import abstaining, squad_per_question
from tc_fairseq.reports.tables import Row, table
from tc_fairseq.reports.work import cost

Scores = dict[str, list[float]]  # for each metric, each example's score; the first metric is tested

SETS: dict[str, Any] = {
    "race": (read_race, race_per_question),
    "matched": (read_nli, mnli_per_pair),
    "mismatched": (read_nli, mnli_per_pair),
    "hans": (read_nli, hans_per_pair),
    "hans_pairs": (read_nli, hans_per_pair),
}
MAIN_SETS = ("squad", "race", "matched")  # in results.json, the metrics of the others start with their set's name
NOTE = (
    "Scores are means over seeds. margin: half the 95% interval of the first score, from the sampling of examples "
    "alone. p_value: paired bootstrap of that score against the plain reader with the same suffix, on the first seed."
)


def scores_of(folder: Path) -> dict[str, Scores]:
    """One step's scores on each set."""
    if folder.parts[0] == "probing":
        return {task: {"accuracy": scores} for task, scores in read_json(folder).items()}
    if folder.name != "squad":
        read, metric = SETS[folder.name]
        examples = read(f"data/test/{folder.name}.jsonl")
        return {folder.name: metric(read_predictions(folder / "answers.json", examples), examples)}
    questions, details = read_squad("data/test/squad.json"), read_json(folder / "details.json")
    untuned = [abstaining(details[each.id]["text"], details[each.id]["null_odds"], 0) for each in questions]
    tuned = read_predictions(folder / "answers.json", questions)
    both = {"squad": squad_per_question(tuned, questions), "squad_untuned": squad_per_question(untuned, questions)}
    return {name: {"f1": scores["f1"], **scores} for name, scores in both.items()}


def finished() -> dict[str, dict[str, Scores]]:
    """{set: {model: scores}}, with plain readers first."""
    stamps = [*Path("stamps/predictions").glob("*/*/done"), *Path("stamps/probing").glob("*/done")]
    outputs = [stamp.parent.relative_to("stamps") for stamp in stamps]
    found: dict[str, dict[str, Scores]] = defaultdict(dict)
    for output in sorted(filter(Path.exists, outputs), key=lambda path: (not path.parts[1].startswith("plain"), path)):
        for name, scores in scores_of(output).items():
            found[name][output.parts[1]] = scores
    return dict(sorted(found.items(), key=lambda entry: entry[0] not in MAIN_SETS))


def rows_of(models: dict[str, Scores]) -> dict[str, Row]:
    runs = defaultdict(list)
    for model, scores in models.items():
        runs[model.partition(".seed")[0]].append(scores)
    rows = {}
    for system, seeds in runs.items():
        tested = next(iter(seeds[0].values()))
        row = {metric: fmean(fmean(scores[metric]) for scores in seeds) for metric in seeds[0]}
        rows[system] = row | {"margin": margin_of_error(tested), "total": len(tested), "seeds": len(seeds)}
        if (plain := re.sub("^(bef|itc)", "plain", system)) != system and {plain, system} <= models.keys():
            rows[system]["p_value"] = paired_bootstrap(tested, next(iter(models[plain].values())))
    return rows


def main() -> None:
    formats, page = {"total": ",d", "seeds": "d", "p_value": ".3f"}, []
    results: dict[str, Row] = {}
    for name, models in finished().items():
        rows = rows_of(models)
        columns = {metric: (metric, formats.get(metric, ".2f")) for row in rows.values() for metric in row}
        page += [*table(name, rows, columns), ""]
        for system, row in rows.items():
            prefix = "" if name in MAIN_SETS else f"{name}_"
            results.setdefault(system, cost(system)).update({prefix + metric: x for metric, x in row.items()})
    results |= {model.name: cost(model.name) for model in sorted(Path("models").glob("itc_compressor*"))}
    page += [*table("Cost", results, COST_COLUMNS), "", NOTE]

    write_lines("results.json", [json.dumps(results, indent=2)])
    write_lines("results.md", page)
    write_lines("-", page)


if __name__ == "__main__":
    main()
