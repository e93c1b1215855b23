"""What a frozen model's sentence vectors tell a small classifier (section 10.3)."""

import random
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from tc_fairseq.corpora.senteval import Labelled

PENALTIES = (1.0, 10.0, 100.0, 1000.0)  # on the squared weights; the validation set picks one
MOST_ITERATIONS = 2000


def probe(
    embed: Callable[[list[str]], Iterable[np.ndarray]], parts: Sequence[Sequence[Labelled]], *, hidden: int = 0
) -> list[float]:
    """100 or 0 for each test sentence. The classifier is logistic regression, or has one `hidden` layer."""
    vectors = [np.stack(list(embed([sentence for sentence, _ in part]))) for part in parts]
    scaler = StandardScaler().fit(vectors[0])
    train, valid, test = (
        (scaler.transform(x), np.array([label for _, label in part])) for x, part in zip(vectors, parts, strict=True)
    )
    candidates = (
        MLPClassifier([hidden], alpha=penalty / 1000, random_state=1, max_iter=MOST_ITERATIONS)
        if hidden
        else LogisticRegression(alpha=penalty, max_iter=MOST_ITERATIONS)
        for penalty in PENALTIES
    )
    best = max((candidate.fit(*train) for candidate in candidates), key=lambda fitted: fitted.score(*valid))
    return (100.0 * (best.predict(test[0]) == test[1])).tolist()


def sampled(parts: Sequence[Sequence[Labelled]], limit: int | None) -> list[list[Labelled]]:
    """At random, since SentEval's files are sorted by label."""
    return [random.Random(1).sample(part, limit) if limit and limit < len(part) else list(part) for part in parts]


def with_shuffled_labels(parts: Sequence[Sequence[Labelled]]) -> list[list[Labelled]]:
    """The control: nothing can be learned from these training and validation labels."""
    rng, (*learned, test) = random.Random(2), parts
    mixed = (zip(part, rng.sample(part, len(part)), strict=True) for part in learned)
    return [*([Labelled(own.sentence, other.label) for own, other in part] for part in mixed), list(test)]
