"""Token and position embeddings, computed as fairseq computes them."""

import math

import torch
from torch import Tensor, nn

from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.dropout import dropout
from tc_fairseq.text.vocabulary import PAD

FIRST_POSITION = PAD + 1  # fairseq's tables keep their first rows for padding


def token_table(size: int, dim: int) -> nn.Embedding:
    weight = torch.empty(size, dim).normal_(std=dim**-0.5)
    weight[PAD] = 0
    return nn.Embedding.from_pretrained(weight, freeze=False, padding_idx=PAD)


def sinusoids(length: int, dim: int) -> Tensor:
    half = dim // 2
    angles = torch.arange(length)[:, None] * torch.exp(torch.arange(half) * -(math.log(10_000) / (half - 1)))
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

    table: Tensor

    def __init__(self, config: StackConfig) -> None:
        super().__init__()
        length = config.max_positions + config.bos + FIRST_POSITION
        if config.learned_positions:
            self.table = token_table(length, config.dim).weight
        else:
            self.register_buffer("table", sinusoids(length, config.dim), persistent=False)
        self.scale = math.sqrt(config.dim) if config.scale_embedding else 1.0
        self.norm = nn.LayerNorm(config.dim) if config.norm_embedding else nn.Identity()
        self.dropout = config.dropout

    def forward(self, embeddings: Tensor, positions: Tensor) -> Tensor:  # [rows, dim], [rows]
        x = torch.add(self.table[FIRST_POSITION:].index_select(0, positions), embeddings, alpha=self.scale)
        return dropout(self.norm(x), self.dropout, self.training)
