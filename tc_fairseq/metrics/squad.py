"""SQuAD's exact match and F1, and the threshold at which to abstain."""

import re
import string
import unicodedata
from collections import Counter
from collections.abc import Sequence

import numpy as np

from tc_fairseq.corpora.squad import Question
from tc_fairseq.metrics.checks import check_parallel

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLE = re.compile(r"\b(?:a|an|the)\b")


def _words(answer: str) -> list[str]:
    return _ARTICLE.sub(" ", unicodedata.normalize("NFC", answer).lower().translate(_NO_PUNCTUATION)).split()


def _f1(predicted: list[str], gold: list[str]) -> float:
    shared = (Counter(predicted) & Counter(gold)).total()
    return 2 * shared / (len(predicted) + len(gold)) if predicted or gold else 1.0


def squad_per_question(answers: Sequence[str], questions: Sequence[Question]) -> dict[str, list[float]]:
    """Each answer's scores against the best of its references. A set scores the mean of each list.

    The keys are the official script's. A set with both kinds of question is also scored by kind.
    """
    check_parallel(answers, questions)
    scores: dict[str, list[float]] = {"exact": [], "f1": []}
    for answer, question in zip(answers, questions, strict=True):
        predicted = _words(answer)
        references = [words for span in question.gold or () if (words := _words(span.text))] or [[]]
        scores["exact"].append(100.0 * (predicted in references))
        scores["f1"].append(100.0 * max(_f1(predicted, reference) for reference in references))

    kinds = ["HasAns" if question.gold else "NoAns" for question in questions]
    if len(set(kinds)) > 1:
        for kind in ("HasAns", "NoAns"):
            for name in ("exact", "f1"):
                scores[f"{kind}_{name}"] = [s for s, its in zip(scores[name], kinds, strict=True) if its == kind]
    return scores


def abstaining(answer: str, null_odds: float, threshold: float | None) -> str:
    """No answer where the odds of there being none exceed the threshold. Without a threshold, always an answer."""
    return "" if threshold is not None and null_odds > threshold else answer


def best_threshold(answers: Sequence[str], null_odds: Sequence[float], questions: Sequence[Question]) -> float:
    """The threshold with the best F1, halfway between two questions' odds. `answers` were given without abstaining."""
    answered, silent = (
        np.array(squad_per_question(given, questions)["f1"]) for given in (answers, [""] * len(answers))
    )
    odds, ranks = np.unique(null_odds, return_inverse=True)  # questions with equal odds share their fate
    gains = np.concatenate([[0], np.bincount(ranks, answered - silent).cumsum()])
    edges = np.concatenate([odds[:1] - 2, odds, odds[-1:] + 2])
    best = int(gains.argmax())
    return float(edges[best] + edges[best + 1]) / 2
