"""Paired bootstrap resampling (Koehn, 2004), and confidence intervals."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tc_fairseq.errors import UserError

RESAMPLES = 1000

_DRAWS_AT_ONCE = 1 << 20  # bounds the memory, whatever the size of the test set


def paired_bootstrap(
    system: ArrayLike,
    baseline: ArrayLike,
    score: Callable[[Any], float] = float,
    *,
    resamples: int = RESAMPLES,
    seed: int = 1,
) -> float:
    """The two-sided p-value of the difference between two systems on the same lines.

    Each system is one number, or one row of statistics, per line. `score` turns their sum into the system's score;
    the default suits any metric that is a mean over lines.
    """
    ours, theirs = np.asarray(system, dtype=float), np.asarray(baseline, dtype=float)
    lines = len(ours)
    if lines != len(theirs) or lines == 0:
        raise UserError(f"the system has {lines:,} lines and the baseline {len(theirs):,}. Run both on one test set.")

    def differences(weights: np.ndarray) -> np.ndarray:  # [samples, lines] -> [samples]
        return np.array([score(a) - score(b) for a, b in zip(weights @ ours, weights @ theirs, strict=True)])

    observed = differences(np.ones((1, lines)))[0]
    # Centred on the observed difference, the resamples show what chance alone does.
    chance = np.concatenate([differences(weights) - observed for weights in _resamples(lines, resamples, seed)])
    as_extreme = int(np.sum(np.abs(chance) >= abs(observed)))

    # The bootstrap is overconfident on a handful of lines: k coin tosses all agree with probability 2^(1-k).
    differing = int((ours != theirs).reshape(lines, -1).any(axis=1).sum())
    return min(1.0, max((as_extreme + 1) / (resamples + 1), 2.0 ** (1 - differing)))


def margin_of_error(scores: ArrayLike) -> float:
    """Half the width of the 95% interval of a mean over examples, by the normal approximation."""
    values = np.asarray(scores, dtype=float)
    return float(1.96 * values.std() / np.sqrt(len(values)))


def bootstrap_margin(system: ArrayLike, score: Callable[[Any], float]) -> float:
    """Half the width of the 95% interval of a score that is no mean. The arguments are those of `paired_bootstrap`."""
    counts = np.asarray(system, dtype=float)
    scores = [score(sums) for weights in _resamples(len(counts), RESAMPLES, seed=1) for sums in weights @ counts]
    low, high = np.percentile(scores, [2.5, 97.5])
    return float(high - low) / 2


def _resamples(lines: int, resamples: int, seed: int) -> Iterator[np.ndarray]:
    """How often each line is drawn, in blocks of [samples, lines]."""
    rng = np.random.default_rng(seed)
    step = max(1, _DRAWS_AT_ONCE // lines)
    for done in range(0, resamples, step):
        yield rng.multinomial(lines, np.full(lines, 1 / lines), size=min(step, resamples - done))
