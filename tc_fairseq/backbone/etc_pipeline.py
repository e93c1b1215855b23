"""ETC Pipeline: the compression comes as text, and is encoded as the source is (section 6.2)."""

from typing import Any

from torch import nn

from tc_fairseq.backbone.aided import Manner
from tc_fairseq.backbone.selection import compressible
from tc_fairseq.errors import UserError
from tc_fairseq.nn.memory import Encoding, Memory


class EtcPipeline(Manner):
    def __init__(self, independent_encoder: nn.Module | None = None) -> None:
        super().__init__()
        self.encoder = independent_encoder

    def forward(self, source: Encoding, ratio: float, compression: Any, encoder: nn.Module) -> Memory:
        if compression is None:
            raise UserError("this model reads a compression of each sentence, but got none.")
        encoded = (self.encoder or encoder)(compression)
        has_words = compressible(encoded).any(1, keepdim=True)
        return Memory(encoded.memory.states, encoded.memory.mask & has_words)
