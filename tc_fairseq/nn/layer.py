"""One layer class. Reading 0, 1 or 2 memories, it is the encoder layer, the NAT layer and the decoder layer."""

from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.nn.attention import ConcatenatedLinear, MemoryAttention, SelfAttention
from tc_fairseq.nn.cache import Table
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.dropout import dropout
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.packing import Packing

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": torch.relu_,
    "gelu": F.gelu,
    "gelu_accurate": partial(F.gelu, approximate="tanh"),  # fairseq's name for the approximation
    "swish": F.silu,
}
RMS_EPSILON = 1e-6  # T5's, which it adds to a mean square that is `dim` times ours: see pretrained/t5.py


def new_norm(config: StackConfig) -> nn.Module:
    return nn.RMSNorm(config.dim, eps=RMS_EPSILON / config.dim) if config.rms_norm else nn.LayerNorm(config.dim)


class FeedForward(nn.Module):
    def __init__(self, config: StackConfig) -> None:
        super().__init__()
        self.activation, self.dropout = ACTIVATIONS[config.activation], config.activation_dropout
        self.expand = nn.Linear(config.dim, config.ffn_dim)
        self.multiplier = nn.Linear(config.dim, config.ffn_dim) if config.gated_ffn else None
        self.contract = nn.Linear(config.ffn_dim, config.dim)

    def forward(self, x: Tensor) -> Tensor:
        hidden = self.activation(self.expand(x))
        if self.multiplier is not None:
            hidden = hidden * self.multiplier(x)
        return self.contract(dropout(hidden, self.dropout, self.training))


class ContextGate(nn.Module):
    """Mix the source context with the backbone context (Eq. 19-20)."""

    def __init__(self, dim: int) -> None:
        super().__init__()
        self.project = nn.Linear(2 * dim, dim)

    def forward(self, source: Tensor, backbone: Tensor) -> Tensor:  # both [rows, dim]
        gate = self.project(torch.cat([source, backbone], dim=-1)).sigmoid()
        return torch.lerp(backbone, source, gate)


class Layer(nn.Module):
    def __init__(
        self, config: StackConfig, *, memories: int = 0, memory_dim: int = 0, share_attention: bool = False
    ) -> None:
        super().__init__()
        self.pre_norm, self.dropout = config.pre_norm, config.dropout
        self.self_attention = SelfAttention(config)
        self.self_norm = new_norm(config)
        self.reading: list[MemoryAttention] = []  # the attention over each memory
        if memories >= 1:
            self.source_attention = MemoryAttention(config, memory_dim)
            self.context_norm = new_norm(config)
            self.reading.append(self.source_attention)
        if memories == 2:
            if not share_attention:
                self.backbone_attention = MemoryAttention(config, memory_dim)
            self.reading.append(self.source_attention if share_attention else self.backbone_attention)
            self.queries = ConcatenatedLinear([attention.query for attention in self.reading])
            self.gate = ContextGate(config.dim)
        self.feed_forward = FeedForward(config)
        self.feed_forward_norm = new_norm(config)

    def project(self, memories: Sequence[Memory]) -> list[Tensor]:
        """The keys and values that a cache keeps of each memory that this layer reads."""
        return [each.project(memory) for each, memory in zip(self.reading, memories, strict=False)]

    def forward(
        self,
        x: Tensor,  # [rows, dim]
        packing: Packing,
        visible: Tensor | Table,  # self-attention's bias, or its cache
        memories: list[Memory] | Table | None = None,
        strength: Tensor | None = None,  # [rows, 1], of the second memory
        weights: list[Tensor] | None = None,
    ) -> Tensor:
        x = self._residual(x, self.self_norm, self.self_attention, packing, visible)
        if memories:
            x = self._residual(x, self.context_norm, self._context, packing, memories, strength, weights)
        return self._residual(x, self.feed_forward_norm, self.feed_forward)

    def _residual(self, x: Tensor, norm: nn.Module, branch: Callable[..., Tensor], *arguments: object) -> Tensor:
        x = x + dropout(branch(norm(x) if self.pre_norm else x, *arguments), self.dropout, self.training)
        return x if self.pre_norm else norm(x)

    def _context(
        self,
        x: Tensor,
        packing: Packing,
        memories: list[Memory] | Table,
        strength: Tensor | None,
        weights: list[Tensor] | None,
    ) -> Tensor:
        """Eq. 11, and for a second memory Eq. 18 or 21."""
        attentions = self.reading
        if isinstance(memories, list):
            contexts = [attention(x, packing, memory) for attention, memory in zip(attentions, memories, strict=False)]
        else:
            attentions = attentions[: memories.heads // attentions[0].heads]  # ratio 0 has no second memory
            queries = attentions[0].query(x) if len(attentions) == 1 else self.queries(x)
            found = memories.attend(queries, weights).to(x.dtype).chunk(len(attentions), dim=1)
            contexts = [attention.output(part) for attention, part in zip(attentions, found, strict=True)]
        if len(contexts) == 1:
            return contexts[0]
        fused = self.gate(*contexts)
        return fused if strength is None else torch.lerp(contexts[0], fused, strength.to(fused.dtype))
