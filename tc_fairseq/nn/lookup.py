"""Attention for decoding on a CPU: each hypothesis looks up its own few keys, wherever they lie in a table.

Both products are sparse, so nothing is copied for a beam, and nothing is spent on a hypothesis that has been dropped.
"""

import warnings
from typing import NamedTuple

import torch
from torch import Tensor

# torch announces once in a process that its sparse tensors are in beta. Let it do so here, where nobody is shown it.
with warnings.catch_warnings():
    warnings.filterwarnings("ignore", message="Sparse CSR tensor support is in beta")
    torch.zeros(1, 1, device="cpu").to_sparse_csr()


class Lookup(NamedTuple):
    """Which entries of a table each hypothesis attends over: the same for every layer."""

    heads: int
    pattern: Tensor  # [hypotheses * heads, the table's vectors], sparse; its values are the attention bias
    vectors: Tensor  # the pattern's columns, row after row
    starts: Tensor  # where each row starts in `vectors`, and where the last ends

    @classmethod
    def of(cls, entries: Tensor, bias: Tensor, *, heads: int, table_size: int) -> Lookup:
        """`entries` is [hypotheses, keys], in rising order. `bias` is [hypotheses, groups of heads, keys]."""
        count, keys = entries.shape
        firsts = torch.arange(0, heads * table_size, table_size)
        vectors = (entries[:, None] + firsts[:, None]).view(-1)
        starts = torch.arange(0, len(vectors) + 1, keys)
        biases = bias[:, :, None].expand(-1, -1, heads // bias.shape[1], -1).reshape(-1)
        shape = count * heads, heads * table_size
        return cls(
            heads, torch.sparse_csr_tensor(starts, vectors, biases, shape, check_invariants=False), vectors, starts
        )


class Entries(NamedTuple):
    """One layer's keys and values in float32, as the two products take them."""

    keys: Tensor  # [head_dim, heads * entries]
    values: Tensor  # [heads * entries, head_dim]

    @classmethod
    def of(cls, table: Tensor) -> Entries:
        """A view of [2, heads, entries, head_dim]."""
        keys, values = table.view(2, -1, table.shape[3])
        return cls(keys.T, values)


class SparseTable(NamedTuple):
    """One layer's entries, and a step's lookup in them."""

    entries: Entries
    lookup: Lookup
    newest: Tensor | None = None  # [hypotheses, 2, heads, head_dim]: the entries that this step is to fill

    @property
    def heads(self) -> int:
        return self.lookup.heads

    def store(self, keys_and_values: Tensor) -> None:
        assert self.newest is not None
        self.newest.copy_(keys_and_values.view_as(self.newest))

    def attend(self, queries: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        (keys, values), (heads, pattern, vectors, starts), _ = self
        (count, dim), size = queries.shape, values.shape[1]
        scores = torch.sparse.sampled_addmm(pattern, queries.reshape(-1, size).float(), keys, alpha=size**-0.5)
        probabilities = scores.values().view(count, heads, -1).softmax(-1)
        if weights is not None:
            weights.append(probabilities)
        # For one sentence, F.embedding_bag's argument checks would take longer than the sums.
        flat = probabilities.view(-1)
        sums = torch.embedding_bag(values, vectors, starts, per_sample_weights=flat, include_last_offset=True)
        return sums[0].view(count, dim)
