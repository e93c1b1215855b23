"""How a CPU stores the decoder's keys and values: they are never copied when beams are reordered or sentences finish.

Hypotheses form a tree. A token's keys and values stay in the entry where they were first written, and a hypothesis is
the list of its ancestors' entries. A memory's keys and values are projected once, and shared by its sentence's beams.
A layer's second memory is stored as extra heads in the first memory's table, so that one lookup serves both.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.attention import attention_bias
from tc_fairseq.nn.cache import pad_time
from tc_fairseq.nn.embedding import RelativePositions
from tc_fairseq.nn.memory import Memory

LEAST_KEYS = 16  # the CPU's softmax is not vectorised over fewer, so shorter lists are padded
# The first capacity, for each sentence. It doubles when it is full.
ENTRIES_PER_SOURCE_TOKEN, MOST_FIRST_ENTRIES = 6, 256


class TreeCache:
    """Starts with one empty hypothesis per sentence. Each table is [2, heads, entries, head_dim]."""

    def __init__(self, memories: Sequence[Memory], projections: Iterable[Sequence[Tensor]], heads: int) -> None:
        """`projections` are the [batch, time, 2 * dim] keys and values of each layer, for each memory it reads."""
        batch, time = len(memories[0].mask), max(LEAST_KEYS, *(memory.mask.shape[1] for memory in memories))
        biases = [pad_time(attention_bias(memory.mask[:, None])[:, 0, 0], time, -torch.inf) for memory in memories]
        self.heads, self.memory_bias = heads, torch.stack(biases, dim=1)  # [batch, memories, time]
        self.memories = [_table_by_head(layer, time, heads) for layer in projections]

        # Short lists of ancestors are padded with the first entries, which hold zeros.
        self.sentences, self.ancestors = np.arange(batch), np.tile(np.arange(LEAST_KEYS), (batch, 1))
        self.position, self.used = 0, LEAST_KEYS
        self.past = [torch.zeros(2, heads, LEAST_KEYS, table.shape[3]) for table in self.memories]
        self._reallocate(LEAST_KEYS + batch * min(ENTRIES_PER_SOURCE_TOKEN * time, MOST_FIRST_ENTRIES))

    def claim(self) -> slice:
        """Add an entry to each hypothesis, for its last token. Return those entries."""
        end = self.used + len(self.sentences)
        if end > self.past[0].shape[2]:
            self._reallocate(2 * end)
        earlier = self.ancestors[:, 1:] if self.position < LEAST_KEYS else self.ancestors
        self.ancestors = np.concatenate([earlier, np.arange(self.used, end)[:, None]], axis=1)
        newest, self.used = slice(self.used, end), end
        self.position += 1
        return newest

    def reorder(self, parents: np.ndarray) -> None:
        """Continue the hypotheses at `parents`, which may repeat some and leave out others."""
        self.ancestors, self.sentences = self.ancestors[parents], self.sentences[parents]

    def _reallocate(self, capacity: int) -> None:
        for layer, filled in enumerate(self.past):
            self.past[layer] = filled.new_empty(2, self.heads, capacity, filled.shape[3])
            self.past[layer][:, :, : self.used] = filled[:, :, : self.used]


def past_bias(ancestors: Tensor, relative: RelativePositions | None) -> Tensor:
    """[hypotheses, keys] -> self-attention's bias, [hypotheses, 1 or heads, keys]"""
    bias = torch.where(ancestors[:, None] < LEAST_KEYS, -torch.inf, 0.0)
    return bias if relative is None else bias + relative.of_offsets(torch.arange(1 - bias.shape[2], 1)).T


def memory_entries(sentences: Tensor, time: int) -> Tensor:
    """[hypotheses] -> the entries of each one's memory, [hypotheses, time]"""
    return torch.arange(time) + sentences[:, None] * time


def _table_by_head(projections: Sequence[Tensor], time: int, heads: int) -> Tensor:
    """Each memory's [batch, time, 2 * dim] -> one table, in which a head's keys of a sentence are adjacent."""
    parts = [pad_time(each, time, 0.0).flatten(0, 1).unflatten(1, (2, heads, -1)) for each in projections]
    table = torch.empty(2, len(parts) * heads, len(parts[0]), parts[0].shape[3])
    for destination, part in zip(table.split(heads, dim=1), parts, strict=True):
        destination.copy_(part.permute(1, 2, 0, 3))
    return table
