"""The beam loop.

All sentences' hypotheses share flat arrays, so pruned hypotheses and finished sentences cost nothing.
Bookkeeping is in NumPy, whose calls on small arrays cost a fraction of torch's.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tc_fairseq.errors import UserError
from tc_fairseq.search.candidates import best_tokens
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.search.pruning import margins, recombined
from tc_fairseq.search.scoring import Scoring
from tc_fairseq.search.stepper import Stepper
from tc_fairseq.text.vocabulary import EOS


class Hypothesis(NamedTuple):
    tokens: list[int]  # without the end-of-sentence token
    score: float
    log_probs: list[float]  # of each token, and of the end
    following: int = EOS  # what the model would have written next, had the limit not ended it
    capped: bool = False  # whether a budget kept the model from writing more
    pieces: list[str] | None = None  # of a compression: its tokens as text, in which no word of the source is unknown


class _Finished:
    """Each sentence's best finished hypotheses."""

    def __init__(self, sentences: int, nbest: int) -> None:
        self.nbest = nbest
        self.best: list[list[Hypothesis]] = [[] for _ in range(sentences)]
        self.counts = np.zeros(sentences, dtype=np.int64)
        self.to_beat = np.full(sentences, -np.inf)

    def add(self, sentence: int, hypothesis: Hypothesis) -> None:
        best = self.best[sentence] = sorted([*self.best[sentence], hypothesis], key=lambda h: -h.score)[: self.nbest]
        if len(best) == self.nbest:
            self.to_beat[sentence] = best[-1].score


def beam_search(
    stepper: Stepper, max_lengths: Sequence[int], scoring: Scoring, options: SearchOptions, prompt: Sequence[int] = ()
) -> list[list[Hypothesis]]:
    """Return each sentence's `nbest` hypotheses, best first, of at most its own maximum length.

    `prompt` is what the stepper's model reads before any hypothesis. It counts towards repeated n-grams.
    """
    limits, count = np.asarray(max_lengths), len(max_lengths)
    finished = _Finished(count, options.nbest)
    sentence = np.arange(count)  # this and the arrays below have a row for each live hypothesis
    history, log_probs = np.empty((count, 0), dtype=np.int64), np.empty((count, 0), dtype=np.float32)
    total, coverage = np.zeros(count, dtype=np.float32), np.zeros((count, 1), dtype=np.float32)
    last = np.full(count, EOS)  # fairseq's decoders start from it

    for length in range(limits.max() + 1):
        step, capped = stepper.step(last), np.flatnonzero(limits[sentence] == length)
        # These two copies do not wait for a GPU. They have arrived once `best_tokens` has waited for its own.
        ending = step.log_probs[:, EOS].to("cpu", non_blocking=True, copy=True) if len(capped) else None
        attention = None if step.attention is None else step.attention.to("cpu", non_blocking=True)
        values, tokens = best_tokens(step.log_probs, history, options, prompt)
        following = dict(zip(capped.tolist(), tokens[capped, 0].tolist(), strict=True))
        if ending is not None:
            values[capped] = -np.inf
            values[capped, 0], tokens[capped, 0] = ending.numpy()[capped], EOS

        best = np.full(count, -np.inf, dtype=np.float32)
        np.fmax.at(best, sentence, total + values[:, 0])  # skips NaN, so a diverged model is left with no candidates
        margin = margins(options.margin, best, length + 1)
        parent, token, value = _ranked(sentence, total, values, tokens, np.nextafter(best - margin, -np.inf))
        owner, extended, ends = sentence[parent], total[parent] + value, token == EOS

        if ends.any():
            done = np.flatnonzero(ends & (_ranks_within(owner) < options.beam))
            if scoring.stops_when_full:
                done = done[finished.counts[owner[done]] + _ranks_within(owner[done]) < options.beam]
            finished.counts += np.bincount(owner[done], minlength=count)
            scores = extended[done] / scoring.normaliser(length) + scoring.penalty(coverage[parent[done]], owner[done])
            is_better = scores > finished.to_beat[owner[done]]
            for index, score in zip(done[is_better].tolist(), scores[is_better].tolist(), strict=True):
                row = parent[index]
                parts = [*log_probs[row].tolist(), float(value[index])]
                finished.add(owner[index], Hypothesis(history[row].tolist(), score, parts, following.get(row, EOS)))

        alive = np.flatnonzero(~ends)
        alive = alive[_ranks_within(owner[alive]) < options.beam]
        if finished.counts.any():
            least = finished.to_beat[owner[alive]] * scoring.normaliser(length + 1) - margin[owner[alive]]
            # Log-probabilities only fall and penalties are never positive, so no descendant can score above this.
            longest = np.maximum(scoring.normaliser(limits[owner[alive]]), scoring.normaliser(length))
            can_win = extended[alive] / longest > finished.to_beat[owner[alive]]
            if scoring.stops_when_full:
                # fairseq counts every ended hypothesis. So the hopeless stay while one of their sentence's can win.
                searching = np.bincount(owner[alive], can_win, count).astype(bool) & (finished.counts < options.beam)
                can_win = searching[owner[alive]]
            alive = alive[can_win & (extended[alive] > least)]
        if not len(alive):
            break

        history = np.concatenate([history[parent[alive]], token[alive, None]], axis=1)
        if options.margin < np.inf:
            distinct = recombined(owner[alive], history)
            alive, history = alive[distinct], history[distinct]
        rows = parent[alive]
        sentence, total, last = owner[alive], extended[alive], token[alive]
        log_probs = np.concatenate([log_probs[rows], value[alive, None]], axis=1)
        coverage = (coverage if attention is None else coverage + attention.numpy())[rows]
        stepper.reorder(rows)
    if not all(finished.best):
        raise UserError("the model's scores are not numbers. Its training diverged, or --precision is too narrow.")
    return finished.best


def _ranked(
    sentence: np.ndarray, total: np.ndarray, values: np.ndarray, tokens: np.ndarray, least: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each candidate's parent, token and log-probability: grouped by sentence, best first, above its `least`."""
    extended = total[:, None] + values
    parent, choice = np.nonzero(extended > least[sentence, None])
    # Ties are common in bfloat16. They go to the lower token, since `top_k` orders them by the size of the batch.
    order = np.lexsort((tokens[parent, choice], -extended[parent, choice], sentence[parent]))
    parent, choice = parent[order], choice[order]
    return parent, tokens[parent, choice], values[parent, choice]


def _ranks_within(groups: np.ndarray) -> np.ndarray:
    """Number the members of each group from 0, given the group of each member in sorted order."""
    return np.arange(len(groups)) - groups.searchsorted(groups)
