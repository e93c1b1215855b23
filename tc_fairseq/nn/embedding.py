"""Token and position embeddings: fairseq's, Marian's sinusoids, and T5's relative positions."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.dropout import dropout
from tc_fairseq.text.vocabulary import PAD

FIRST_POSITION = PAD + 1  # fairseq's tables keep their first rows for padding
POSITION_ENCODINGS = ("sinusoids", "marian", "relative")
BUCKETS, FARTHEST = 32, 128  # of relative positions: all greater distances share the last bucket


def token_table(size: int, dim: int) -> nn.Embedding:
    weight = torch.empty(size, dim).normal_(std=dim**-0.5)
    weight[PAD] = 0
    return nn.Embedding.from_pretrained(weight, freeze=False, padding_idx=PAD)


def sinusoids(length: int, dim: int, *, marian: bool = False) -> Tensor:
    """Marian's differ from fairseq's in their frequencies, and give the first token the angle 0."""
    half = dim // 2
    first, steps = (-FIRST_POSITION, half) if marian else (0, half - 1)
    angles = torch.arange(first, first + length)[:, None] * torch.exp(torch.arange(half) * -(math.log(10_000) / steps))
    return torch.cat([angles.sin(), angles.cos(), torch.zeros(length, dim % 2)], dim=1)


def positions_of(mask: Tensor) -> Tensor:
    """Count real tokens only, so that the side of the padding does not matter."""
    return (mask.cumsum(1) - 1).clamp_(min=0)


class LengthEmbedding(nn.Module):
    """Tell a decoder how many tokens it may still write. It starts at zero. A large budget adds almost nothing."""

    scales: Tensor

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.register_buffer("scales", 2 ** torch.arange(-1, 7, 0.5), persistent=False)
        self.weight = nn.Parameter(torch.zeros(len(self.scales), dim))

    def forward(self, remaining: Tensor) -> Tensor:  # [batch, time] -> [batch, time, dim]
        return torch.exp(-remaining.clamp(min=0)[..., None] / self.scales) @ self.weight


class Positions(nn.Module):
    """Make a stack's input from token embeddings."""

    table: Tensor | None  # None where positions are relative, and enter in the attention

    def __init__(self, config: StackConfig) -> None:
        super().__init__()
        length = config.max_positions + config.bos + FIRST_POSITION
        if config.position_encoding == "relative":
            self.table = None
        elif config.learned_positions:
            self.table = token_table(length, config.dim).weight
        else:
            table = sinusoids(length, config.dim, marian=config.position_encoding == "marian")
            self.register_buffer("table", table, persistent=False)
        self.scale = math.sqrt(config.dim) if config.scale_embedding else 1.0
        self.norm = nn.LayerNorm(config.dim) if config.norm_embedding else nn.Identity()
        self.dropout = config.dropout

    def forward(self, embeddings: Tensor, positions: Tensor) -> Tensor:  # [rows, dim], [rows]
        if self.table is None:
            x = embeddings * self.scale
        else:
            x = torch.add(self.table[FIRST_POSITION:].index_select(0, positions), embeddings, alpha=self.scale)
        return dropout(self.norm(x), self.dropout, self.training)


class RelativePositions(nn.Module):
    """T5's positions: each head adds to a score a weight for the key's offset from the query. All layers share them."""

    buckets: Tensor

    def __init__(self, heads: int, *, causal: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(BUCKETS, heads))
        offsets = torch.arange(-FARTHEST, FARTHEST + 1)
        if causal:
            buckets = _buckets(offsets.abs(), BUCKETS)
        else:  # keys after the query have the upper half
            buckets = _buckets(offsets.abs(), BUCKETS // 2) + (offsets > 0) * (BUCKETS // 2)
        self.register_buffer("buckets", buckets, persistent=False)

    def forward(self, positions: Tensor) -> Tensor:  # [batch, time] -> [batch, heads, queries, keys]
        return self.of_offsets(positions[:, None, :] - positions[:, :, None]).permute(0, 3, 1, 2).contiguous()

    def of_offsets(self, offsets: Tensor) -> Tensor:  # [...] -> [..., heads]
        return F.embedding(self.buckets[offsets.clamp(-FARTHEST, FARTHEST) + FARTHEST], self.weight)


def _buckets(distances: Tensor, count: int) -> Tensor:
    """Half of the buckets hold one distance each. The others widen logarithmically."""
    exact = count // 2
    share = (distances.clamp(min=exact) / exact).log() / math.log(FARTHEST / exact)
    return torch.where(distances < exact, distances, (exact + (share * exact).long()).clamp(max=count - 1))
