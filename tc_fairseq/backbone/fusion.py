"""Section 6: a source and its backbone become the memories that a downstream model reads."""

import torch
from torch import Tensor, nn

from tc_fairseq.nn.attention import MemoryAttention
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.dropout import dropout
from tc_fairseq.nn.layer import FeedForward
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.packing import Packing


class EncoderSideFusion(nn.Module):
    """Add to each source state what it finds in the backbone (Eq. 16-17)."""

    residual: Tensor

    def __init__(self, config: StackConfig, *, feed_forward: bool) -> None:
        super().__init__()
        self.attention = MemoryAttention(config, config.dim)
        self.feed_forward = (
            nn.Sequential(nn.LayerNorm(config.dim), FeedForward(config)) if feed_forward else nn.Identity()
        )
        # The attention also passes around the FFN. At first it finds much the same for every word, and all of the FFN's
        # ReLUs can die of that: as the only way, they would shut the backbone out for good.
        self.register_buffer("residual", torch.tensor(float(feed_forward)))
        self.dropout = config.dropout

    def silence(self) -> None:
        """Close the residual and zero the last projection, so that a pretrained encoder starts as it was."""
        *_, last = (
            module for module in (self.attention.output, *self.feed_forward.modules()) if type(module) is nn.Linear
        )
        for tensor in (self.residual, last.weight, last.bias):
            nn.init.zeros_(tensor)

    def forward(self, source: Memory, backbone: Memory, strength: Tensor) -> Tensor:
        packing = Packing.of(source.mask)
        found = self.attention(packing.pack(source.states), packing, backbone)
        found = self.feed_forward(found) + self.residual * found
        return source.states + strength[:, None, None] * packing.pad(dropout(found, self.dropout, self.training))


class Fusion(nn.Module):
    """BEF gives Hx'; BDF gives Hx and Hc; BBF gives Hx and Hx'. A decoder gates between two memories."""

    strength: Tensor

    def __init__(self, kind: str, config: StackConfig, *, feed_forward: bool = True) -> None:
        super().__init__()
        self.kind = kind
        if kind != "bdf":
            self.encoder_side = EncoderSideFusion(config, feed_forward=feed_forward)
        # 1 is the paper's fusion. Added to a trained model, it starts at 0, where it changes nothing.
        self.register_buffer("strength", torch.ones(()))

    def forward(self, source: Memory, backbone: Memory) -> list[Memory]:
        strength = (backbone.mask.any(1) * self.strength).to(source.states.dtype)  # an empty backbone is bypassed
        if self.kind == "bdf":
            return [source, Memory(backbone.states, backbone.mask, strength)]
        fused = self.encoder_side(source, backbone, strength)
        if self.kind == "bef":
            return [Memory(fused, source.mask)]
        return [source, Memory(fused, source.mask, strength)]
