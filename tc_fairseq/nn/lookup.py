"""Attention for decoding: each hypothesis looks up its own few keys, wherever they lie in a table.

Both products are sparse, so nothing is copied for a beam, and nothing is spent on a hypothesis that has been dropped.
"""

import warnings
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

LEAST_KEYS = 16  # the CPU's softmax is not vectorised over fewer, so shorter lists are padded

warnings.filterwarnings("ignore", message="Sparse CSR tensor support is in beta")


class Lookup(NamedTuple):
    """Which entries of a table each hypothesis attends over: the same for every layer."""

    heads: int
    pattern: Tensor  # [hypotheses * heads, the table's vectors], sparse; its values are the attention bias
    vectors: Tensor  # [hypotheses * heads, keys], the pattern's columns

    @classmethod
    def of(cls, entries: Tensor, bias: Tensor, *, heads: int, table_size: int) -> "Lookup":
        """`entries`, in rising order, and `bias` are [hypotheses, keys]."""
        count, keys = entries.shape
        vectors = entries[:, None] + torch.arange(0, heads * table_size, table_size, device=entries.device)[:, None]
        pattern = torch.sparse_csr_tensor(
            torch.arange(0, vectors.numel() + 1, keys, device=entries.device),
            vectors.view(-1),
            bias[:, None].expand(count, heads, keys).reshape(-1),
            (count * heads, heads * table_size),
            check_invariants=False,
        )
        return cls(heads, pattern, vectors.view(-1, keys))


class Table(NamedTuple):
    """One layer's keys and values, and a step's lookup in them."""

    entries: Tensor  # [2, heads, entries, head_dim] in float32: keys and values
    lookup: Lookup
    newest: Tensor | None = None  # [hypotheses, 2, heads, head_dim]: the entries that this step is to fill

    def attend(self, queries: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        """Eq. 1 on [hypotheses, dim] queries. `weights`, if given, receives the heads' mean attention."""
        heads, pattern, vectors = self.lookup
        size = self.entries.shape[3]
        keys, values = self.entries.view(2, -1, size).unbind()
        scores = torch.sparse.sampled_addmm(pattern, queries.reshape(-1, size).float(), keys.T, alpha=size**-0.5)
        shares = scores.values().view_as(vectors).softmax(-1)
        if weights is not None:
            weights.append(shares.view(len(queries), heads, -1).mean(1))
        return F.embedding_bag(vectors, values, mode="sum", per_sample_weights=shares).view(queries.shape)
