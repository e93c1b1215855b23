"""From a step's log-probabilities to each hypothesis's few best next tokens."""

import functools
from collections.abc import Sequence

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from torch import Tensor

from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.vocabulary import EOS, PAD, UNK

BLOCK = 64
TWO_STAGES_FROM = 2**15  # with fewer scores, the extra calls of a two-stage `top_k` cost more than they save


def best_tokens(
    log_probs: Tensor, history: np.ndarray, options: SearchOptions, prompt: Sequence[int] = ()
) -> tuple[np.ndarray, np.ndarray]:
    """Return [hypotheses, beam + 1] log-probabilities and tokens: enough to fill the beam when one of them ends."""
    log_probs.index_fill_(1, _never_written(options.banned, log_probs.shape[1], log_probs.device), -torch.inf)
    if options.unknown_penalty:
        log_probs[:, UNK] -= options.unknown_penalty
    if history.shape[1] < options.min_length:
        log_probs[:, EOS] = -torch.inf
    if 0 < options.no_repeat_ngram <= len(prompt) + history.shape[1]:
        before = np.tile(np.asarray(prompt, dtype=history.dtype), (len(history), 1))
        rows, tokens = _repeats(np.hstack([before, history]), options.no_repeat_ngram)
        log_probs[rows, tokens] = -torch.inf
    values, indices = top_k(log_probs, min(options.beam + 1, log_probs.shape[1]))
    return values.cpu().numpy(), indices.cpu().numpy()


@functools.lru_cache(maxsize=32)
def _never_written(banned: tuple[int, ...], vocabulary_size: int, device: torch.device) -> Tensor:
    return torch.tensor([PAD, *(token for token in banned if token < vocabulary_size)], device=device)


def _repeats(history: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The hypotheses, and the tokens, that would complete an n-gram for the second time."""
    ngrams = sliding_window_view(history, size, axis=1)  # [hypotheses, starts, size]
    rows, starts = (ngrams[..., :-1] == ngrams[:, -1:, 1:]).all(-1).nonzero()
    return rows, ngrams[rows, starts, -1]


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`torch.topk` along rows, several times faster on a CPU: the k best lie in the k blocks with the best maxima."""
    rows, size = scores.shape
    blocks = size // BLOCK
    if not scores.is_cpu or blocks < 4 * k or rows * size < TWO_STAGES_FROM:
        return scores.topk(k)
    best_blocks = scores[:, : blocks * BLOCK].view(rows, blocks, BLOCK).amax(-1).topk(k, sorted=False).indices
    inside = (best_blocks[..., None] * BLOCK + torch.arange(BLOCK)).flatten(1)
    columns = torch.cat([inside, torch.arange(blocks * BLOCK, size).expand(rows, -1)], dim=1)
    values, places = scores.gather(1, columns).topk(k)
    return values, columns.gather(1, places)
