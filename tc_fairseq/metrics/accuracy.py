"""Accuracy on RACE, MNLI and HANS: 100 or 0 for each example, under `accuracy` and under the name of its group."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from tc_fairseq.corpora.nli import NON_ENTAILMENT, Pair
from tc_fairseq.corpora.race import Choice, level_of
from tc_fairseq.errors import UserError
from tc_fairseq.metrics.checks import check_parallel


def race_per_question(letters: Sequence[str], choices: Sequence[Choice]) -> dict[str, list[float]]:
    return _grouped(letters, choices, lambda choice: [level_of(choice)])


def mnli_per_pair(labels: Sequence[str], pairs: Sequence[Pair]) -> dict[str, list[float]]:
    if any(pair.gold == NON_ENTAILMENT for pair in pairs):
        raise UserError(f"the references have the label {NON_ENTAILMENT}, which MNLI lacks. Use `score hans`.")
    return _grouped(labels, pairs, lambda pair: [])


def hans_per_pair(labels: Sequence[str], pairs: Sequence[Pair]) -> dict[str, list[float]]:
    """By label, and by label and heuristic. Neutral and contradiction both count as non-entailment."""
    return _grouped(
        list(map(_two_way, labels)),
        [pair._replace(gold=_two_way(pair.gold)) for pair in pairs],
        lambda pair: [pair.gold, pair.heuristic and f"{pair.gold}/{pair.heuristic}"],
    )


def _two_way(label: str | None) -> str:
    return "entailment" if label == "entailment" else NON_ENTAILMENT


def _grouped(
    answers: Sequence[str], examples: Sequence[Any], groups_of: Callable[[Any], Iterable[str | None]]
) -> dict[str, list[float]]:
    check_parallel(answers, examples)
    scores = defaultdict(list)
    for answer, example in zip(answers, examples, strict=True):
        for group in filter(None, ["accuracy", *groups_of(example)]):
            scores[group].append(100.0 * (answer == example.gold))
    return {"accuracy": scores.pop("accuracy"), **dict(sorted(scores.items()))}
