"""The decoder's cache, which is never copied when beams are reordered or sentences finish.

Hypotheses form a tree. A token's keys and values stay in the entry where they were first written, and a hypothesis is
the list of its ancestors' entries. A memory's keys and values are projected once, and shared by its sentence's beams.
"""

from collections.abc import Sequence
from itertools import repeat

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.nn.attention import attention_bias
from tc_fairseq.nn.lookup import LEAST_KEYS, Entries, Lookup, Table
from tc_fairseq.nn.memory import Memory

ENTRIES_PER_SOURCE_TOKEN = 6  # the room that the cache starts with; it doubles if that runs out


class Cache:
    """Starts with one empty hypothesis per sentence."""

    def __init__(self, memories: Sequence[Memory], projections: Sequence[Sequence[Tensor]], heads: int) -> None:
        """`projections` are the [batch, time, 2 * dim] keys and values of each layer, for each memory it reads."""
        self._heads, self._memories = heads, memories
        self._memory_biases = [_widened(attention_bias(m.mask[:, None])[:, 0, 0], -torch.inf) for m in memories]
        tables = [[_by_head(_widened(each, 0.0), heads) for each in layer] for layer in projections]
        self._memory_entries = [list(map(Entries.of, layer)) for layer in tables]
        strength = memories[-1].strength
        self._strength = None if strength is None or bool((strength == 1).all()) else strength

        _, _, source_tokens, head_dim = tables[0][0].shape
        room = LEAST_KEYS + ENTRIES_PER_SOURCE_TOKEN * source_tokens
        self._keep(tables[0][0].new_zeros(len(tables), 2, heads, LEAST_KEYS, head_dim), room)
        self.position, self._used = 0, LEAST_KEYS
        self._assign(np.arange(len(memories[0].mask)))
        # Short lists of ancestors are padded with the first entries, which hold zeros.
        self._ancestors = torch.arange(LEAST_KEYS, device=self._past.device).expand(len(self._sentences), -1)

    def advance(self) -> tuple[list[Table], list[list[Table]]]:
        """Claim an entry for each hypothesis's last token. Return each layer's past, and its memories."""
        start, self._used = self._used, self._used + len(self._sentences)
        if self._used > self._past.shape[3]:
            self._keep(self._past[..., :start, :], 2 * self._used)
        earlier = self._ancestors[:, 1:] if self.position < LEAST_KEYS else self._ancestors
        self._ancestors = torch.cat([earlier, torch.arange(start, self._used, device=earlier.device)[:, None]], dim=1)
        self.position += 1

        bias = torch.where(self._ancestors < LEAST_KEYS, -torch.inf, 0.0)
        ancestry = Lookup.of(self._ancestors, bias, heads=self._heads, table_size=self._past.shape[3])
        newest = self._past[..., start : self._used, :].permute(0, 3, 1, 2, 4)
        return list(map(Table, self._past_entries, repeat(ancestry), newest.unbind())), self._memory_tables

    def reorder(self, parents: np.ndarray) -> None:
        """Continue the hypotheses `parents`. Any may come twice, or never."""
        self._ancestors = self._ancestors.index_select(0, torch.from_numpy(parents).to(self._past.device))
        if not np.array_equal(sentences := self._sentences[parents], self._sentences):
            self._assign(sentences)

    def _keep(self, filled: Tensor, room: int) -> None:
        self._past = filled.new_empty(*filled.shape[:3], room, filled.shape[4])
        self._past[..., : filled.shape[3], :] = filled
        self._past_entries = list(map(Entries.of, self._past))

    def _assign(self, sentences: np.ndarray) -> None:
        """Give each hypothesis its sentence's memories. BBF's two have one mask, and so one lookup."""
        self._sentences, rows = sentences, torch.from_numpy(sentences).to(self._past.device)
        self.strength = None if self._strength is None else self._strength[rows]  # None: all are at full strength
        lookups: list[Lookup] = []
        for memory, bias in zip(self._memories, self._memory_biases, strict=True):
            shared = lookups and memory.mask is self._memories[0].mask
            lookups.append(lookups[0] if shared else self._memory_lookup(bias, rows))
        self._memory_tables = [list(map(Table, layer, lookups)) for layer in self._memory_entries]

    def _memory_lookup(self, bias: Tensor, sentences: Tensor) -> Lookup:
        time = bias.shape[1]
        entries = torch.add(torch.arange(time, device=bias.device), sentences[:, None], alpha=time)
        return Lookup.of(entries, bias.index_select(0, sentences), heads=self._heads, table_size=bias.numel())


def _widened(tensor: Tensor, fill: float) -> Tensor:
    """Pad [batch, time, ...] to the least number of keys."""
    missing = LEAST_KEYS - tensor.shape[1]
    return F.pad(tensor, (0, 0) * (tensor.dim() - 2) + (0, missing), value=fill) if missing > 0 else tensor


def _by_head(projection: Tensor, heads: int) -> Tensor:
    """[batch, time, 2 * dim] -> a table's entries, in which the keys that one head reads of a sentence are adjacent."""
    return projection.flatten(0, 1).unflatten(1, (2, heads, -1)).permute(1, 2, 0, 3).float().contiguous()
