"""tc-fairseq score squad, race, mnli and hans."""

from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Annotated, Any

import typer

from tc_fairseq.cli.score import app
from tc_fairseq.cli.score_table import AsJson, Baseline, Scored, only, print_scores, systems_of
from tc_fairseq.corpora.nli import LABELS, NON_ENTAILMENT, read_nli
from tc_fairseq.corpora.predictions import read_predictions
from tc_fairseq.corpora.race import LETTERS, read_race
from tc_fairseq.corpora.squad import read_squad
from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import check_labelled
from tc_fairseq.metrics.accuracy import hans_per_pair, mnli_per_pair, race_per_question
lazy from tc_fairseq.metrics.squad import abstaining, best_threshold, squad_per_question

DataSet = Annotated[list[str], typer.Option(metavar="PATH", help="The labelled data set.")]
Predictions = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="A JSON object from ids to answers. Repeat for a table. [default: stdin]"),
]


@app.command()
def squad(
    ref: DataSet,
    hyp: Predictions = None,
    baseline: Baseline = None,
    null_odds: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FILE",
            help="One for each --hyp. Also give the best threshold for this set, and its F1. Needs all answers.",
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """SQuAD's exact match and F1. --baseline tests F1."""
    systems, base = systems_of(hyp, baseline, *ref, *(null_odds or ()))
    if null_odds and len(null_odds) != len(systems):
        raise UserError(f"there are {len(systems)} --hyp but {len(null_odds)} --null-odds. Give one for each.")
    odds_files = dict(zip(systems, null_odds or (), strict=False))
    questions = _labelled(read_squad, ref)

    def score(file: str) -> Scored:
        answers = read_predictions(file, questions)
        scored = _scored(squad_per_question(answers, questions), "f1")
        if file in odds_files:
            odds = read_predictions(odds_files[file], questions, kinds=(float, int))
            threshold = best_threshold(answers, odds, questions)
            best = [abstaining(*each, threshold) for each in zip(answers, odds, strict=True)]
            scored.scores |= {"best_f1": fmean(squad_per_question(best, questions)["f1"]), "best_f1_thresh": threshold}
        return scored

    print_scores(score, systems, base, as_json=as_json)


def _add_accuracy(
    name: str,
    summary: str,
    read: Callable[[str], Sequence[Any]],
    metric: Callable[[Sequence[str], Sequence[Any]], dict[str, list[float]]],
    labels: Sequence[str],
) -> None:
    @app.command(name, help=summary)
    def command(ref: DataSet, hyp: Predictions = None, baseline: Baseline = None, as_json: AsJson = False) -> None:
        systems, base = systems_of(hyp, baseline, *ref)
        examples = _labelled(read, ref)

        def score(file: str) -> Scored:
            return _scored(metric(read_predictions(file, examples, among=labels), examples), "accuracy")

        print_scores(score, systems, base, as_json=as_json)


_add_accuracy("race", "Accuracy on all of RACE, and by school level.", read_race, race_per_question, tuple(LETTERS))
_add_accuracy("mnli", "Accuracy on MNLI's matched or mismatched set.", read_nli, mnli_per_pair, LABELS)
_add_accuracy("hans", "Accuracy on HANS, by label and heuristic.", read_nli, hans_per_pair, (*LABELS, NON_ENTAILMENT))


def _labelled(read: Callable[[Any], Sequence[Any]], ref: list[str]) -> Sequence[Any]:
    examples = read(path := only(ref, "--ref"))
    check_labelled(examples, path)
    return examples


def _scored(per_example: dict[str, list[float]], tested: str) -> Scored:
    scored = Scored.of_means(per_example, tested)
    scored.scores |= {"total": len(scored.lines), f"{tested}_margin": scored.margin()}
    return scored
