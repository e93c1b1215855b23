"""One step's view of a `TreeCache`, in plain tensor operations that torch's compiler can trace.

The compiler fuses each gather with the sum that follows it, so here too no key or value is copied.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from tc_fairseq.nn.embedding import RelativePositions
from tc_fairseq.nn.tree_cache import memory_entries, past_bias


class GatheredTable(NamedTuple):
    entries: Tensor  # [2, heads, entries, head_dim]
    visible: Tensor  # [hypotheses, keys]: those entries that each attends over, the newest last
    bias: Tensor  # [hypotheses, 1 or heads, keys]

    @property
    def heads(self) -> int:
        return self.entries.shape[1]

    def store(self, keys_and_values: Tensor) -> None:
        self.entries[:, :, self.visible[:, -1]] = keys_and_values.unflatten(1, (2, self.heads, -1)).permute(1, 2, 0, 3)

    def attend(self, queries: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        """With the heads after the keys, the compiler vectorises both sums over `head_dim`, and not over the gather."""
        by_head, head_dim = queries.unflatten(1, (1, self.heads, -1)), self.entries.shape[3]
        cells = torch.arange(self.heads), self.visible[..., None]
        keys, values = self.entries[0][cells], self.entries[1][cells]  # [hypotheses, keys, heads, head_dim]
        probabilities = ((by_head * keys).sum(3) * head_dim**-0.5 + self.bias.mT).softmax(1)
        return (probabilities[..., None] * values).sum(1).flatten(1)


@dataclass
class TracedCache:
    """The tree has already claimed this step's entries. The first four fields have a row for each hypothesis."""

    position: Tensor
    ancestors: Tensor
    sentences: Tensor
    strength: Tensor | None
    memory_bias: Tensor
    past: Sequence[Tensor]
    memories: Sequence[Tensor]
    is_empty = False

    def advance(self, relative: RelativePositions | None) -> tuple[Tensor, list[GatheredTable], list[GatheredTable]]:
        bias = past_bias(self.ancestors, relative)
        past = [GatheredTable(table, self.ancestors, bias) for table in self.past]
        visible = memory_entries(self.sentences, self.memory_bias.shape[2])
        bias = self.memory_bias[self.sentences].repeat_interleave(past[0].heads, dim=1)
        return self.position, past, [GatheredTable(each, visible, bias[:, : each.shape[1]]) for each in self.memories]
