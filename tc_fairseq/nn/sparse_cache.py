"""The decoder's cache on a CPU, which is never copied when beams are reordered or sentences finish.

Hypotheses form a tree. A token's keys and values stay in the entry where they were first written, and a hypothesis is
the list of its ancestors' entries. A memory's keys and values are projected once, and shared by its sentence's beams.
A layer's second memory is stored as extra heads in the first memory's table, so that one lookup serves both.
"""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.attention import attention_bias
from tc_fairseq.nn.cache import pad_time
from tc_fairseq.nn.embedding import RelativePositions
from tc_fairseq.nn.lookup import LEAST_KEYS, Entries, Lookup, SparseTable
from tc_fairseq.nn.memory import Memory

# The cache's first capacity, for each sentence. It doubles when it is full.
ENTRIES_PER_SOURCE_TOKEN, MOST_FIRST_ENTRIES = 6, 256


class SparseCache:
    """Starts with one empty hypothesis per sentence."""

    def __init__(self, memories: Sequence[Memory], projections: Iterable[Sequence[Tensor]], heads: int) -> None:
        """`projections` are the [batch, time, 2 * dim] keys and values of each layer, for each memory it reads."""
        self._heads, time = heads, max(LEAST_KEYS, *(memory.mask.shape[1] for memory in memories))
        biases = [pad_time(attention_bias(memory.mask[:, None])[:, 0, 0], time, -torch.inf) for memory in memories]
        tables = [_table_by_head(layer, time, heads) for layer in projections]
        self._memory_bias, self._counts = torch.stack(biases, dim=1), [table.shape[1] // heads for table in tables]
        self._memory_entries = list(map(Entries.of, tables))
        strength = memories[-1].strength
        self._strength = None if strength is None or bool((strength == 1).all()) else strength

        head_dim = tables[0].shape[3]
        capacity = LEAST_KEYS + len(memories[0].mask) * min(ENTRIES_PER_SOURCE_TOKEN * time, MOST_FIRST_ENTRIES)
        self._reallocate(tables[0].new_zeros(len(tables), 2, heads, LEAST_KEYS, head_dim), capacity)
        self.position, self._used = 0, LEAST_KEYS
        self._assign_memories(np.arange(len(memories[0].mask)))
        # Short lists of ancestors are padded with the first entries, which hold zeros.
        self._ancestors = torch.arange(LEAST_KEYS).expand(len(self._sentences), -1)

    @property
    def is_empty(self) -> bool:
        return self.position == 0

    def advance(self, relative: RelativePositions | None = None) -> tuple[Tensor, list[SparseTable], list[SparseTable]]:
        positions = torch.full((len(self._sentences),), self.position)
        start, self._used = self._used, self._used + len(self._sentences)
        if self._used > self._past.shape[3]:
            self._reallocate(self._past[..., :start, :], 2 * self._used)
        earlier = self._ancestors[:, 1:] if self.position < LEAST_KEYS else self._ancestors
        self._ancestors = torch.cat([earlier, torch.arange(start, self._used)[:, None]], dim=1)
        self.position += 1

        bias = torch.where(self._ancestors[:, None] < LEAST_KEYS, -torch.inf, 0.0)
        if relative is not None:
            bias = bias + relative.of_offsets(torch.arange(1 - bias.shape[2], 1)).T
        ancestry = Lookup.of(self._ancestors, bias, heads=self._heads, table_size=self._past.shape[3])
        newest = self._past[..., start : self._used, :].permute(0, 3, 1, 2, 4)
        past = list(map(SparseTable, self._past_entries, repeat(ancestry), newest.unbind()))
        return positions, past, self._memory_tables

    def reorder(self, parents: np.ndarray) -> None:
        """Continue the hypotheses at `parents`, which may repeat some and leave out others."""
        self._ancestors = self._ancestors.index_select(0, torch.from_numpy(parents))
        if not np.array_equal(sentences := self._sentences[parents], self._sentences):
            self._assign_memories(sentences)

    def _reallocate(self, filled: Tensor, capacity: int) -> None:
        self._past = filled.new_empty(*filled.shape[:3], capacity, filled.shape[4])
        self._past[..., : filled.shape[3], :] = filled
        self._past_entries = list(map(Entries.of, self._past))

    def _assign_memories(self, sentences: np.ndarray) -> None:
        """Give each hypothesis its sentence's memories."""
        self._sentences, rows = sentences, torch.from_numpy(sentences)
        self.strength = None if self._strength is None else self._strength[rows]  # None: all are at full strength
        batch, _, time = self._memory_bias.shape
        entries = torch.add(torch.arange(time), rows[:, None], alpha=time)
        bias = self._memory_bias.index_select(0, rows)
        lookups = {
            count: Lookup.of(entries, bias[:, :count], heads=count * self._heads, table_size=batch * time)
            for count in set(self._counts)
        }
        self._memory_tables = [
            SparseTable(each, lookups[count]) for each, count in zip(self._memory_entries, self._counts, strict=True)
        ]


def _table_by_head(projections: Sequence[Tensor], time: int, heads: int) -> Tensor:
    """Each memory's [batch, time, 2 * dim] -> one table, in which a head's keys of a sentence are adjacent."""
    parts = [pad_time(each, time, 0.0).flatten(0, 1).unflatten(1, (2, heads, -1)) for each in projections]
    table = torch.empty(2, len(parts) * heads, len(parts[0]), parts[0].shape[3])
    for destination, part in zip(table.split(heads, dim=1), parts, strict=True):
        destination.copy_(part.permute(1, 2, 0, 3))
    return table
