"""tc-fairseq score squad, race, mnli and hans."""

import json
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Annotated, Any

import typer

from tc_fairseq.cli.score import AsJson, Baseline, app
from tc_fairseq.corpora.nli import LABELS, NON_ENTAILMENT, read_nli
from tc_fairseq.corpora.predictions import read_predictions
from tc_fairseq.corpora.race import LETTERS, read_race
from tc_fairseq.corpora.squad import read_squad
from tc_fairseq.files.fields import check_labelled
from tc_fairseq.metrics.accuracy import hans_per_pair, mnli_per_pair, race_per_question
lazy from tc_fairseq.metrics.significance import margin_of_error, paired_bootstrap
lazy from tc_fairseq.metrics.squad import abstaining, best_threshold, squad_per_question

DataSet = Annotated[str, typer.Option(metavar="PATH", help="The labelled data set, in its original layout.")]
Predictions = Annotated[
    str, typer.Option(metavar="FILE", help="A JSON object from ids to answers; - is standard input.")
]


@app.command()
def squad(
    ref: DataSet,
    hyp: Predictions = "-",
    baseline: Baseline = None,
    null_odds: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="Also give the best threshold for this set, and its F1. Needs all answers."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """SQuAD's exact match and F1. --baseline tests F1."""
    questions = read_squad(ref)
    answers, scores = _scored(squad_per_question, questions, ref, hyp, baseline, tested="f1")
    if null_odds:
        odds = read_predictions(null_odds, questions, kinds=(float, int))
        threshold = best_threshold(answers, odds, questions)
        best = squad_per_question([abstaining(*each, threshold) for each in zip(answers, odds, strict=True)], questions)
        scores |= {"best_f1": fmean(best["f1"]), "best_f1_thresh": threshold}
    _report(scores, as_json)


@app.command()
def race(ref: DataSet, hyp: Predictions = "-", baseline: Baseline = None, as_json: AsJson = False) -> None:
    """Accuracy on all of RACE, and on its middle and high school parts."""
    _report(_scored(race_per_question, read_race(ref), ref, hyp, baseline, among=tuple(LETTERS))[1], as_json)


@app.command()
def mnli(ref: DataSet, hyp: Predictions = "-", baseline: Baseline = None, as_json: AsJson = False) -> None:
    """Accuracy on MNLI's matched or mismatched set."""
    _report(_scored(mnli_per_pair, read_nli(ref), ref, hyp, baseline, among=LABELS)[1], as_json)


@app.command()
def hans(ref: DataSet, hyp: Predictions = "-", baseline: Baseline = None, as_json: AsJson = False) -> None:
    """Accuracy on HANS, by label and heuristic."""
    _report(_scored(hans_per_pair, read_nli(ref), ref, hyp, baseline, among=(*LABELS, NON_ENTAILMENT))[1], as_json)


def _scored(
    metric: Callable[[Sequence[str], Sequence[Any]], dict[str, list[float]]],
    examples: Sequence[Any],
    ref: str,
    hyp: str,
    baseline: str | None,
    *,
    tested: str = "accuracy",
    among: Sequence[str] = (),
) -> tuple[list[str], dict[str, float]]:
    """The system's answers, and its scores."""
    check_labelled(examples, ref)
    answers = read_predictions(hyp, examples, among=among)
    ours = metric(answers, examples)
    scores = {name: fmean(each) for name, each in ours.items()}
    scores |= {"total": len(examples), f"{tested}_margin": margin_of_error(ours[tested])}
    if baseline is not None:
        theirs = metric(read_predictions(baseline, examples, among=among), examples)
        scores["p_value"] = paired_bootstrap(ours[tested], theirs[tested])
    return answers, scores


def _report(scores: dict[str, float], as_json: bool) -> None:
    width, formats = max(map(len, scores)) + 2, {"total": "d", "p_value": ".3f"}
    lines = (f"{name:<{width}}{score:{formats.get(name, '.2f')}}" for name, score in scores.items())
    print(json.dumps(scores) if as_json else "\n".join(lines))
