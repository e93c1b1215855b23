"""ETC Pipeline: the compression comes as text, and is encoded as the source is (section 6.2)."""

from typing import Any

from torch import nn

from tc_fairseq.backbone.manner import Host, Manner
from tc_fairseq.backbone.selection import compressible
from tc_fairseq.errors import UserError
from tc_fairseq.nn.memory import Encoding, Memory


class EtcPipeline(Manner):
    reads_compressions = True

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.encoder = host.new_encoder() if host.new_encoder else None

    def forward(self, source: Encoding, ratio: float, compression: Any, encoder: nn.Module) -> Memory:
        if compression is None:
            raise UserError("this model reads a compression of each sentence, but got none.")
        encoded = (self.encoder or encoder)(compression)
        has_words = compressible(encoded).any(1, keepdim=True)
        return Memory(encoded.memory.states, encoded.memory.mask & has_words)
