"""Multi-head attention (Eq. 1-2), over a sequence itself or over a memory."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.grid import Grid
from tc_fairseq.nn.memory import Memory

FEW_QUERIES = 8


class Reading(NamedTuple):
    """What queries attend over. A memory is projected to this once per sentence."""

    keys: Tensor  # [batch, heads, keys, head_dim]
    values: Tensor
    bias: Tensor  # [batch, 1, 1 or queries, keys]: 0 where a query may look, -inf elsewhere


def attention_bias(visible: Tensor) -> Tensor:
    """Turn a [batch, queries, keys] mask into a bias. A query that may look nowhere looks everywhere.

    Its result is thrown away, but must be finite, or it would poison the gradient.
    """
    hidden = ~visible & visible.any(-1, keepdim=True)
    return torch.where(hidden, -torch.inf, 0.0)[:, None]


def _projection(inputs: int, dim: int, parts: int) -> nn.Linear:
    """Several of the query, key and value projections as one product, each initialised as fairseq does."""
    linear = nn.Linear(inputs, parts * dim)
    for weight in linear.weight.data.chunk(parts):
        nn.init.xavier_uniform_(weight, gain=2**-0.5)
    return linear


class Attention(nn.Module):
    def __init__(self, config: StackConfig) -> None:
        super().__init__()
        self.heads, self.head_dim = config.heads, config.dim // config.heads
        self.dropout = config.attention_dropout
        self.output = nn.Linear(config.dim, config.dim)
        nn.init.xavier_uniform_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def split(self, rows: Tensor, grid: Grid) -> Tensor:
        """[rows, parts * dim] -> [parts, batch, heads, time, head_dim]"""
        if rows.is_cpu:  # the CPU's attention kernel is several times slower in 16 bits
            rows = rows.float()
        return grid.pad(rows).view(grid.batch, grid.time, -1, self.heads, self.head_dim).permute(2, 0, 3, 1, 4)

    def attend(self, queries: Tensor, grid: Grid, reading: Reading, weights: list[Tensor] | None = None) -> Tensor:
        """Return the [rows, dim] contexts. Append the [batch, time, keys] mean of the heads to `weights`, if given."""
        keys, values, bias = reading
        if queries.is_cpu and torch.is_autocast_enabled("cpu"):
            with torch.autocast("cpu", enabled=False):
                return self.attend(queries, grid, reading, weights)

        if weights is None and (self.training or grid.time > FEW_QUERIES or not queries.is_cpu):
            dropout = self.dropout if self.training else 0.0
            context = F.scaled_dot_product_attention(queries, keys, values, bias.to(queries.dtype), dropout)
        else:  # that kernel hides its weights, and on a CPU it is the slower way for the few queries of a beam
            shares = torch.add(bias, queries @ keys.mT, alpha=self.head_dim**-0.5).softmax(-1)
            context = shares.to(values.dtype) @ values
            if weights is not None:
                weights.append(shares.mean(1))
        return grid.pack(context.transpose(1, 2).flatten(2))


class SelfAttention(Attention):
    def __init__(self, config: StackConfig) -> None:
        super().__init__(config)
        self.query_key_value = _projection(config.dim, config.dim, 3)

    def forward(self, x: Tensor, grid: Grid, bias: Tensor, past: Tensor | None = None) -> Tensor:
        """`past` is [2, batch, heads, slots, head_dim]: cached keys and values, whose last slots this call fills."""
        heads = self.split(self.query_key_value(x), grid)
        if past is None:
            queries, keys, values = heads.unbind()
        else:
            past[:, :, :, -grid.time :] = heads[1:]
            queries, (keys, values) = heads[0], past.unbind()
        return self.output(self.attend(queries, grid, Reading(keys, values, bias)).to(x.dtype))


class MemoryAttention(Attention):
    def __init__(self, config: StackConfig, memory_dim: int) -> None:
        super().__init__(config)
        self.query = _projection(config.dim, config.dim, 1)
        self.key_value = _projection(memory_dim, config.dim, 2)

    def read(self, memory: Memory) -> Reading:
        grid = Grid.of(memory.mask)
        keys, values = self.split(self.key_value(grid.pack(memory.states)), grid).unbind()
        return Reading(keys, values, attention_bias(memory.mask[:, None]))

    def forward(self, x: Tensor, grid: Grid, reading: Reading, weights: list[Tensor] | None = None) -> Tensor:
        queries = self.split(self.query(x), grid).squeeze(0)
        return self.output(self.attend(queries, grid, reading, weights).to(x.dtype))
