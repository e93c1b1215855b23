"""Which tokens ITC keeps (Eq. 8). Words are kept or dropped whole."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.nn.batches import is_text
from tc_fairseq.nn.memory import Encoding
from tc_fairseq.text.length import budget


def compressible(source: Encoding) -> Tensor:
    return is_text(source.tokens) if source.texts is None else source.texts > 0


class Words(NamedTuple):
    """How the tokens of a [batch, time] source make words."""

    numbers: Tensor  # each token's word, from 1; 0 where a token cannot be kept
    starts: Tensor  # true at each word's first token

    @classmethod
    def of(cls, compressible: Tensor, opens: Tensor, closes: Tensor) -> Words:
        after_word = F.pad((closes & compressible)[:, :-1], (1, 0), value=False)
        after_nothing = F.pad(~compressible[:, :-1], (1, 0), value=True)
        starts = compressible & (opens & after_word | after_nothing)
        return cls(starts.cumsum(1) * compressible, starts)

    def within(self, mask: Tensor) -> Words:
        return Words(self.numbers * mask, self.starts & mask)

    def pool(self, values: Tensor, how: str) -> Tensor:
        """Give every token the `mean`, `sum`, `amin` or `amax` of its word's values."""
        table = values.new_zeros(len(values), values.shape[1] + 1)
        return table.scatter_reduce(1, self.numbers, values, how, include_self=False).gather(1, self.numbers)

    def budgets(self, ratio: float) -> Tensor:
        """Each sentence's K, looked up so that the host need not wait for the lengths."""
        table = _budget_table(ratio, 2 ** self.numbers.shape[1].bit_length(), self.numbers.device)
        return table[(self.numbers > 0).sum(1)]


@functools.cache  # never dropped, since a CUDA graph may read it
def _budget_table(ratio: float, lengths: int, device: torch.device) -> Tensor:
    return torch.tensor([budget(length, ratio) for length in range(lengths)], device=device)


def top_words(scores: Tensor, words: Words, budgets: Tensor) -> Tensor:
    """Mask the best words that fit each sentence's budget of tokens, and at least one word."""
    in_word = words.numbers > 0
    order = scores.float().masked_fill(~in_word, -torch.inf).argsort(dim=1, descending=True, stable=True)
    ranks = order.argsort(dim=1)  # a word's tokens have one score, so they follow each other
    fits, best = words.pool(ranks, "amax") < budgets[:, None], words.pool(ranks, "amin") == 0
    return in_word & (fits | best) & (budgets[:, None] > 0)


def in_source_order(keep: Tensor, most: int | None = None) -> tuple[Tensor, Tensor]:
    """Return the [batch, K] positions of the kept tokens, and a mask of the real ones.

    With `most`, no more tokens than that are given, and the host does not wait for a GPU to count them.
    """
    counts, width = keep.sum(1, keepdim=True), min(most or keep.shape[1], keep.shape[1])
    if keep.is_cpu or most is None:
        width = min(width, max(1, int(counts.max())))
    positions = keep.to(torch.uint8).argsort(dim=1, descending=True, stable=True)[:, :width]
    return positions, torch.arange(width, device=keep.device) < counts
