"""The encoder of a downstream model, aided by a compressor in any manner and by any fusion."""

from typing import Any

from torch import nn

from tc_fairseq.backbone.fusion import Fusion
from tc_fairseq.nn.memory import Encoding, Memory


class Manner(nn.Module):
    """A way to the backbone memory Hc."""

    def forward(self, source: Encoding, ratio: float, compression: Any, encoder: nn.Module) -> Memory:
        raise NotImplementedError


class AidedEncoder[Base: nn.Module](nn.Module):
    """`base` maps its input, be it tokens or a reader's rows, to an `Encoding`."""

    def __init__(self, base: Base, ratio: float, manner: Manner | None = None, fusion: Fusion | None = None) -> None:
        super().__init__()
        self.base, self.manner, self.fusion = base, manner, fusion
        self.ratio = ratio

    def forward(self, tokens: Any, compression: Any = None) -> list[Memory]:
        source = self.base(tokens)
        if self.manner is None or self.fusion is None or self.ratio == 0:
            return [source.memory]
        return self.fusion(source.memory, self.manner(source, self.ratio, compression, self.base))
