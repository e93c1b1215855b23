"""Layers on top of each other, from embeddings to states."""

from collections.abc import Sequence

from torch import Tensor, nn

from tc_fairseq.nn.attention import attention_bias
from tc_fairseq.nn.cache import Cache, Table
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.embedding import Positions, RelativePositions, positions_of
from tc_fairseq.nn.layer import Layer, new_norm
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.packing import Packing


class Stack(nn.Module):
    layers: Sequence[Layer]

    def __init__(self, config: StackConfig, layers: Sequence[Layer], *, causal: bool = False) -> None:
        super().__init__()
        self.config, self.causal = config, causal
        self.positions = Positions(config)
        is_relative = config.position_encoding == "relative"
        self.relative = RelativePositions(config.heads, causal=causal) if is_relative else None
        self.add_module("layers", nn.ModuleList(layers))
        self.norm = new_norm(config) if config.pre_norm else nn.Identity()

    def forward(
        self,
        embeddings: Tensor,  # [batch, time, dim]; with a cache, [hypotheses, 1, dim]
        mask: Tensor | None,  # [batch, time]; a cache needs none
        memories: Sequence[Memory] = (),
        cache: Cache | None = None,
        weights: list[Tensor] | None = None,  # with a cache: receives the top layer's attention over its memories
    ) -> Tensor:
        visible: Sequence[Tensor | Table]  # this and `readable` have an item for each layer
        readable: Sequence[list[Memory] | Table]
        if cache is None:
            assert mask is not None
            packing = Packing.of(mask)
            allowed = mask[:, None].expand(-1, packing.time, -1).tril() if self.causal else mask[:, None]
            positions, strength = packing.pack(positions_of(mask)), memories[-1].strength if memories else None
            bias = attention_bias(allowed)
            if self.relative is not None:
                bias = bias + self.relative(positions_of(mask))
            visible, readable = [bias] * self.config.layers, [list(memories)] * self.config.layers
        else:
            packing, strength = Packing(embeddings.shape[0], 1), cache.strength
            positions, visible, readable = cache.advance(self.relative)

        if strength is not None:
            strength = packing.pack(strength[:, None, None].expand(-1, packing.time, 1))
        x = self.positions(packing.pack(embeddings), positions)
        for index, layer in enumerate(self.layers):
            is_top = index == self.config.layers - 1
            x = layer(x, packing, visible[index], readable[index], strength, weights if is_top else None)
        return packing.pad(self.norm(x))
