"""Layers on top of each other, from embeddings to states."""

from collections.abc import Sequence

from torch import Tensor, nn

from tc_fairseq.nn.attention import Reading, attention_bias
from tc_fairseq.nn.cache import Cache
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.embedding import Positions, positions_of
from tc_fairseq.nn.grid import Grid
from tc_fairseq.nn.layer import Frame, Layer
from tc_fairseq.nn.memory import Memory


class Stack(nn.Module):
    layers: Sequence[Layer]

    def __init__(self, config: StackConfig, layers: Sequence[Layer], *, causal: bool = False) -> None:
        super().__init__()
        self.config, self.causal = config, causal
        self.positions = Positions(config)
        self.add_module("layers", nn.ModuleList(layers))
        self.norm = nn.LayerNorm(config.dim) if config.pre_norm else nn.Identity()

    def read(self, memories: Sequence[Memory]) -> list[list[Reading]]:
        return [layer.read(memories) for layer in self.layers]

    def forward(
        self,
        embeddings: Tensor,  # [batch, time, dim]
        mask: Tensor | None,  # [batch, time]; a cache knows its own
        memories: Sequence[Memory] = (),
        cache: Cache | None = None,
        weights: list[Tensor] | None = None,  # receives the top layer's attention over the first memory
    ) -> Tensor:
        pasts: Sequence[Tensor | None]
        if cache is None:
            assert mask is not None
            grid, visible = Grid.of(mask), mask[:, None]
            if self.causal:
                visible = visible.expand(-1, grid.time, -1).tril()
            bias, positions = attention_bias(visible), grid.pack(positions_of(mask))
            readings, pasts = self.read(memories), [None] * len(self.layers)
            strength = memories[-1].strength if len(memories) == 2 else None
        else:
            grid, bias, positions, pasts = cache.advance()
            readings, strength = cache.readings, cache.strength

        if strength is not None:
            strength = grid.pack(strength[:, None, None].expand(-1, grid.time, 1))
        frame = Frame(grid, bias, strength)
        x = self.positions(grid.pack(embeddings), positions)
        for height, (layer, reading, past) in enumerate(zip(self.layers, readings, pasts, strict=True), 1):
            x = layer(x, frame, reading, past, weights if height == len(pasts) else None)
        return grid.pad(self.norm(x))
