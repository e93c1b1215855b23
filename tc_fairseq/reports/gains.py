"""What one system gains over another, each trained with one seed or several."""

import math
from collections.abc import Callable, Sequence
from statistics import fmean, stdev

import numpy as np

from tc_fairseq.metrics import bleu
from tc_fairseq.metrics.significance import paired_bootstrap
from tc_fairseq.reports.tables import Row


def p_value(system: np.ndarray, baseline: np.ndarray, score: Callable[..., float] = np.sum) -> float:
    """The p of every table: a two-sided paired bootstrap of the difference between two means over seeds.

    Each system is [examples, seeds, ...], and `score` makes one seed's score of its sum over the examples. The
    bootstrap resamples examples and keeps every seed, so p says nothing about seeds that were not run.
    """
    seeds = math.lcm(system.shape[1], baseline.shape[1])  # repeating each seed equally leaves a mean as it is
    ours, theirs = (each.repeat(seeds // each.shape[1], axis=1).reshape(len(each), -1) for each in (system, baseline))
    return paired_bootstrap(ours, theirs, lambda sums: fmean(map(score, sums.reshape(seeds, -1))))


def statistics_of(runs: Sequence[Sequence[str]], references: Sequence[str]) -> np.ndarray:
    """BLEU's counts as [lines, seeds, counts]."""
    return np.stack([bleu.bleu_statistics_per_line(lines, references) for lines in runs], axis=1)


def mean_bleu(system: np.ndarray) -> float:
    return fmean(_each_seed(system))


def compare(system: np.ndarray, baseline: np.ndarray | None) -> Row:
    scores = _each_seed(system)
    row = {"bleu": fmean(scores), "seeds": len(scores)}
    if len(scores) > 1:
        row["deviation"] = stdev(scores)
    if baseline is not None:
        row["gain"] = row["bleu"] - mean_bleu(baseline)
        row["p_value"] = p_value(system, baseline, bleu.bleu_from_statistics)
    return row


def by_length(system: np.ndarray, baseline: np.ndarray, sources: Sequence[str]) -> Row:
    """The gain on the shortest, the middle and the longest third of the sources, named by their numbers of words."""
    words = np.array([len(line.split()) for line in sources])
    third = np.searchsorted(np.quantile(words, [1 / 3, 2 / 3]), words)
    return {
        f"{words[lines].min()}-{words[lines].max()} words": mean_bleu(system[lines]) - mean_bleu(baseline[lines])
        for lines in (third == number for number in np.unique(third))
    }


def _each_seed(system: np.ndarray) -> list[float]:
    return [bleu.bleu_from_statistics(sums) for sums in system.sum(0)]
