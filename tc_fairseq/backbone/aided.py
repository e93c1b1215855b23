"""The encoder of a downstream model, aided by a compressor in any manner and by any fusion."""

from torch import Tensor, nn

from tc_fairseq.backbone.fusion import Fusion
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.nn.transformer import Encoder


class Manner(nn.Module):
    """A way to the backbone memory Hc."""

    def forward(self, source: Encoding, ratio: float, compression: Tensor | None, encoder: nn.Module) -> Memory:
        raise NotImplementedError


class AidedEncoder(nn.Module):
    def __init__(self, base: Encoder, ratio: float, manner: Manner | None = None, fusion: Fusion | None = None) -> None:
        super().__init__()
        self.base, self.manner, self.fusion = base, manner, fusion
        self.ratio = ratio

    def forward(self, tokens: Tensor, compression: Tensor | None = None) -> list[Memory]:
        source = self.base(tokens)
        if self.manner is None or self.fusion is None or self.ratio == 0:
            return [source.memory]
        return self.fusion(source.memory, self.manner(source, self.ratio, compression, self.base))
