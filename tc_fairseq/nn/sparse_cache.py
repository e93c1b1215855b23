"""The decoder's cache on a CPU: the tree of hypotheses, read through sparse lookups."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.embedding import RelativePositions
from tc_fairseq.nn.lookup import Entries, Lookup, SparseTable
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.tree_cache import TreeCache, memory_entries, past_bias


class SparseCache(TreeCache):
    def __init__(self, memories: Sequence[Memory], projections: Iterable[Sequence[Tensor]], heads: int) -> None:
        super().__init__(memories, projections, heads)
        strength = memories[-1].strength
        self._strength = None if strength is None or bool((strength == 1).all()) else strength
        self._memory_entries = list(map(Entries.of, self.memories))
        self._assign_memories()

    @property
    def is_empty(self) -> bool:
        return self.position == 0

    def advance(self, relative: RelativePositions | None = None) -> tuple[Tensor, list[SparseTable], list[SparseTable]]:
        positions = torch.full((len(self.sentences),), self.position)
        newest, ancestors = self.claim(), torch.from_numpy(self.ancestors)
        lookup = Lookup.of(
            ancestors, past_bias(ancestors, relative), heads=self.heads, table_size=self.past[0].shape[2]
        )
        past = [SparseTable(entries, lookup, by_entry[newest]) for entries, by_entry in self._past_views]
        return positions, past, self._memory_tables

    def reorder(self, parents: np.ndarray) -> None:
        earlier = self.sentences
        super().reorder(parents)
        if not np.array_equal(self.sentences, earlier):
            self._assign_memories()

    def _reallocate(self, capacity: int) -> None:
        super()._reallocate(capacity)
        self._past_views = [(Entries.of(table), table.permute(2, 0, 1, 3)) for table in self.past]

    def _assign_memories(self) -> None:
        """Give each hypothesis its sentence's memories."""
        rows, (batch, _, time) = torch.from_numpy(self.sentences), self.memory_bias.shape
        self.strength = None if self._strength is None else self._strength[rows]  # None: all are at full strength
        entries, bias = memory_entries(rows, time), self.memory_bias.index_select(0, rows)
        lookups = {
            heads: Lookup.of(entries, bias[:, : heads // self.heads], heads=heads, table_size=batch * time)
            for heads in {table.shape[1] for table in self.memories}
        }
        self._memory_tables = [
            SparseTable(each, lookups[table.shape[1]])
            for each, table in zip(self._memory_entries, self.memories, strict=True)
        ]
