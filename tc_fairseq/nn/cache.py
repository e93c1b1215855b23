"""The decoder's cache, which is never copied when beams are reordered or sentences finish.

Hypotheses form a tree. A token's keys and values stay in the entry where they were first written, and a hypothesis is
the list of its ancestors' entries. A memory's keys and values are projected once, and shared by its sentence's beams.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.nn.attention import attention_bias
from tc_fairseq.nn.lookup import LEAST_KEYS, Lookup, Table
from tc_fairseq.nn.memory import Memory

ENTRIES_PER_SOURCE_TOKEN = 6  # the room that the cache starts with; it doubles if that runs out


class Cache:
    """Starts with one empty hypothesis per sentence."""

    def __init__(self, memories: Sequence[Memory], projections: Sequence[Sequence[Tensor]], heads: int) -> None:
        """`projections` are the [batch, time, 2 * dim] keys and values of each layer, for each memory it reads."""
        self._heads = heads
        self._memory_biases = [_widened(attention_bias(m.mask[:, None])[:, 0, 0], -torch.inf) for m in memories]
        self._memory_entries = [[_by_head(_widened(each, 0.0), heads) for each in layer] for layer in projections]
        strength = memories[-1].strength
        self._strength = None if strength is None or bool((strength == 1).all()) else strength

        first = self._memory_entries[0][0]
        room = LEAST_KEYS + ENTRIES_PER_SOURCE_TOKEN * first.shape[2]
        self._past = first.new_empty(len(projections), 2, heads, room, first.shape[3])
        self._past[..., :LEAST_KEYS, :] = 0  # what short lists of ancestors are padded with
        self._used = LEAST_KEYS
        self._sentences = torch.arange(len(memories[0].mask), device=first.device)  # of each hypothesis
        self._ancestors = self._sentences.new_empty(len(self._sentences), 0)

    @property
    def position(self) -> int:
        return self._ancestors.shape[1]

    @property
    def strength(self) -> Tensor | None:
        """Of each hypothesis's backbone; None where all are at full strength."""
        return None if self._strength is None else self._strength[self._sentences]

    def advance(self) -> tuple[list[Table], list[list[Table]]]:
        """Claim an entry for each hypothesis's last token. Return each layer's past, and its memories."""
        count, device = len(self._sentences), self._past.device
        start, self._used = self._used, self._used + count
        if self._used > self._past.shape[3]:
            filled = self._past[..., :start, :]
            self._past = filled.new_empty(*filled.shape[:3], 2 * self._used, filled.shape[4])
            self._past[..., :start, :] = filled
        self._ancestors = torch.cat([self._ancestors, torch.arange(start, self._used, device=device)[:, None]], dim=1)

        entries = self._ancestors
        if (missing := LEAST_KEYS - self.position) > 0:
            entries = torch.cat([torch.arange(missing, device=device).expand(count, -1), entries], dim=1)
        bias = torch.where(entries < LEAST_KEYS, -torch.inf, 0.0)
        ancestry = Lookup.of(entries, bias, heads=self._heads, table_size=self._past.shape[3])
        newest = self._past[..., start : self._used, :].permute(0, 3, 1, 2, 4)
        pasts = list(map(Table, self._past, [ancestry] * len(newest), newest))

        lookups = [self._memory_lookup(bias) for bias in self._memory_biases]
        return pasts, [list(map(Table, layer, lookups)) for layer in self._memory_entries]

    def reorder(self, parents: np.ndarray) -> None:
        """Continue the hypotheses `parents`. Any may come twice, or never."""
        rows = torch.from_numpy(parents).to(self._past.device)
        self._sentences, self._ancestors = self._sentences.index_select(0, rows), self._ancestors.index_select(0, rows)

    def _memory_lookup(self, bias: Tensor) -> Lookup:
        time = bias.shape[1]
        entries = torch.add(torch.arange(time, device=bias.device), self._sentences[:, None], alpha=time)
        return Lookup.of(entries, bias.index_select(0, self._sentences), heads=self._heads, table_size=bias.numel())


def _widened(tensor: Tensor, fill: float) -> Tensor:
    """Pad [batch, time, ...] to the least number of keys."""
    missing = LEAST_KEYS - tensor.shape[1]
    return F.pad(tensor, (0, 0) * (tensor.dim() - 2) + (0, missing), value=fill) if missing > 0 else tensor


def _by_head(projection: Tensor, heads: int) -> Tensor:
    """[batch, time, 2 * dim] -> a table's entries, in which the keys that one head reads of a sentence are adjacent."""
    return projection.flatten(0, 1).unflatten(1, (2, heads, -1)).permute(1, 2, 0, 3).float().contiguous()
