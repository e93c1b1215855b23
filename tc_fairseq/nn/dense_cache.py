"""The decoder's cache on a GPU, where a step must have the same shapes and addresses as the one before.

Each sentence has a row of slots, one for each hypothesis, and a table with an entry for each slot at each position.
As on a CPU, nothing is copied when beams are reordered: a bias hides the entries that are not a hypothesis's ancestors.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.nn.attention import attention_bias, without_cudnn
from tc_fairseq.nn.cache import pad_time
from tc_fairseq.nn.embedding import RelativePositions
from tc_fairseq.nn.memory import Memory

ALIGNMENT = 16  # the fused kernel copies a bias whose length is no multiple of this
MOST_FIRST_POSITIONS = 64


class DenseTable(NamedTuple):
    entries: Tensor  # [2, sentences, heads, keys, head_dim]
    bias: Tensor  # [sentences, 1 or heads, 1 or slots, keys]
    newest: Tensor | None = None  # [slots]: the entries that this step is to fill

    @property
    def heads(self) -> int:
        return self.entries.shape[2]

    def store(self, keys_and_values: Tensor) -> None:
        assert self.newest is not None
        _, sentences, heads, _, head_dim = self.entries.shape
        by_head = keys_and_values.view(sentences, -1, 2, heads, head_dim).permute(2, 0, 3, 1, 4)
        self.entries.index_copy_(3, self.newest, by_head.to(self.entries.dtype))

    def attend(self, queries: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        keys, values = self.entries
        sentences, heads, _, head_dim = keys.shape
        by_head = queries.view(sentences, -1, heads, head_dim).transpose(1, 2).to(keys.dtype)
        if weights is not None:
            scores = torch.add(self.bias.float(), (by_head @ keys.mT).float(), alpha=head_dim**-0.5)
            weights.append(scores.softmax(-1).transpose(1, 2).flatten(0, 1))
        with without_cudnn(queries):
            context = F.scaled_dot_product_attention(by_head, keys, values, self.bias)
        return context.transpose(1, 2).reshape(queries.shape)


class DenseCache:
    """Starts with one slot for each sentence. Only `resize` changes a shape or an address."""

    def __init__(self, memories: Sequence[Memory], projections: Iterable[Sequence[Tensor]], heads: int) -> None:
        """`projections` are the [batch, time, 2 * dim] keys and values of each layer, for each memory it reads."""
        time = -(-max(memory.mask.shape[1] for memory in memories) // ALIGNMENT) * ALIGNMENT
        tables = [_table_by_head(layer, time, heads) for layer in projections]
        like = tables[0]
        biases = [pad_time(attention_bias(memory.mask[:, None])[:, 0, 0], time, -torch.inf) for memory in memories]
        bias = torch.stack(biases, dim=1).repeat_interleave(heads, dim=1)[:, :, None].to(like.dtype)
        self._memories = [DenseTable(table, bias[:, : table.shape[2]]) for table in tables]
        self.strength = memories[-1].strength

        _, sentences, _, _, head_dim = like.shape
        self.capacity, self.slots = min(time, MOST_FIRST_POSITIONS), 1
        self._past = like.new_zeros(len(tables), 2, sentences, heads, self.capacity, 1, head_dim)
        self._ancestry = like.new_full((sentences, 1, self.capacity, 1), -torch.inf)  # a bias for each slot's query
        self.position, self.is_empty = torch.zeros(1, dtype=torch.int64, device=like.device), True

    def advance(self, relative: RelativePositions | None = None) -> tuple[Tensor, list[DenseTable], list[DenseTable]]:
        position, own = self.position.clone(), torch.arange(self.slots, device=self.position.device)
        self.position += 1
        self.is_empty = False
        itself = torch.where(own[:, None] == own, 0.0, -torch.inf).to(self._ancestry.dtype)
        self._ancestry.index_copy_(2, position, itself[:, None].expand(len(self._ancestry), -1, -1, -1))
        bias = self._ancestry[:, None]
        if relative is not None:
            offsets = torch.arange(self.capacity, device=own.device) - position
            bias = bias + relative.of_offsets(offsets).T[:, None, :, None].to(bias.dtype)
        newest = own + position * self.slots
        past = [DenseTable(entries, bias.flatten(3), newest) for entries in self._past.flatten(4, 5)]
        return position.expand(len(bias) * self.slots), past, self._memories

    def reorder(self, parents: Tensor) -> None:
        """Let each slot continue the hypothesis in another slot of its sentence. `parents` is [sentences, slots]."""
        self._ancestry.copy_(self._ancestry.gather(1, parents[..., None, None].expand_as(self._ancestry)))

    def resize(self, sentences: Tensor, capacity: int, slots: int) -> None:
        """Keep only these sentences, with room for more positions or slots."""
        more_slots, more_positions = (0, slots - self.slots), (0, capacity - self.capacity)
        if self.strength is not None:
            self.strength = self.strength[:: self.slots][sentences].repeat_interleave(slots)
        if len(sentences) < len(self._ancestry):
            self._memories = [DenseTable(each.entries[:, sentences], each.bias[sentences]) for each in self._memories]
            self._past, self._ancestry = self._past[:, :, sentences], self._ancestry[sentences]
        self._past = F.pad(self._past, (0, 0, *more_slots, *more_positions))
        self._ancestry = F.pad(self._ancestry, (*more_slots, *more_positions, *more_slots), value=-torch.inf)
        self.capacity, self.slots = capacity, slots


def _table_by_head(projections: Sequence[Tensor], time: int, heads: int) -> Tensor:
    """Each memory's [batch, time, 2 * dim] -> one table, in which the second memory's heads follow the first's."""
    parts = [pad_time(each, time, 0.0).unflatten(2, (2, heads, -1)).permute(2, 0, 3, 1, 4) for each in projections]
    return torch.cat(parts, dim=2)
