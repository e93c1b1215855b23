"""Which hypotheses a pruned search gives up. Each of them would cost a pass through the decoder at every step."""

import numpy as np

UNSURE = 0.75  # nats a token: a sentence whose best hypothesis costs this much gets the whole margin
FIRST_COST = 1.0  # of a token imagined before the first, since a few easy words say little about the rest
ENDING = 2  # tokens


def margins(margin: float, best: np.ndarray, length: int) -> np.ndarray:
    """How far a hypothesis may fall behind its sentence's `best` log-probability, after `length` tokens.

    It can only catch up by what the best one loses later, and a model that is sure of its words loses little.
    """
    mean_cost = (FIRST_COST + abs(best)) / (length + 1)
    return margin * np.minimum(mean_cost / UNSURE, 1)


def recombined(sentence: np.ndarray, history: np.ndarray) -> list[int]:
    """Of a sentence's hypotheses that end alike, and so will go on alike, the row of the first, which is the best."""
    firsts: dict[tuple[int, ...], int] = {}
    for row, key in enumerate(zip(sentence.tolist(), *history[:, -ENDING:].T.tolist(), strict=True)):
        firsts.setdefault(key, row)
    return list(firsts.values())
