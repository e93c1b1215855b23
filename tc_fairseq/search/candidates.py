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
# With fewer scores, the extra calls of a two-stage `top_k` cost more than they save.
TWO_STAGES_FROM = {"cpu": 2**15, "cuda": 2**23}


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
        cells = torch.from_numpy(rows * log_probs.shape[1] + tokens).to(log_probs.device, non_blocking=True)
        log_probs.view(-1).index_fill_(0, cells, -torch.inf)
    values, indices = top_k(log_probs, min(options.beam + 1, log_probs.shape[1]))
    values, indices = values.to("cpu", non_blocking=True), indices.cpu()  # one wait for both
    return values.numpy(), indices.numpy()


@functools.lru_cache(maxsize=32)
def _never_written(banned: tuple[int, ...], vocabulary_size: int, device: torch.device) -> Tensor:
    return torch.tensor([PAD, *(token for token in banned if token < vocabulary_size)], device=device)


def _repeats(history: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The hypotheses, and the tokens, that would complete an n-gram for the second time."""
    ngrams = sliding_window_view(history, size, axis=1)  # [hypotheses, starts, size]
    rows, starts = (ngrams[..., :-1] == ngrams[:, -1:, 1:]).all(-1).nonzero()
    return rows, ngrams[rows, starts, -1]


def top_k(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """`torch.topk` along rows, several times faster: the k best lie in the k blocks with the best maxima."""
    rows, size = scores.shape
    blocks, device = size // BLOCK, scores.device
    if blocks < 4 * k or rows * size < TWO_STAGES_FROM[device.type]:
        return scores.topk(k)
    best_blocks = scores[:, : blocks * BLOCK].view(rows, blocks, BLOCK).amax(-1).topk(k, sorted=False).indices
    inside = (best_blocks[..., None] * BLOCK + torch.arange(BLOCK, device=device)).flatten(1)
    columns = torch.cat([inside, torch.arange(blocks * BLOCK, size, device=device).expand(rows, -1)], dim=1)
    values, places = scores.gather(1, columns).topk(k)
    return values, columns.gather(1, places)
