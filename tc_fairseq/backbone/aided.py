"""The encoder of a downstream model, aided by a compressor in any manner and by any fusion."""

from typing import Any

from torch import nn

from tc_fairseq.backbone.fusion import Fusion
from tc_fairseq.backbone.manner import Manner
from tc_fairseq.nn.memory import Memory


class AidedEncoder[Base: nn.Module](nn.Module):
    """`base` maps its input, be it tokens or a reader's rows, to an `Encoding`."""

    def __init__(self, base: Base, ratio: float) -> None:
        super().__init__()
        self.base, self.ratio = base, ratio
        self.manner: Manner | None = None
        self.fusion: Fusion | None = None

    def forward(self, tokens: Any, compression: Any = None) -> list[Memory]:
        source = self.base(tokens)
        if self.manner is None or self.fusion is None or self.ratio == 0:
            return [source.memory]
        return self.fusion(source.memory, self.manner(source, self.ratio, compression, self.base))
