"""ETC Pipeline: the compression comes as text, and is encoded as the source is (section 6.2)."""

from torch import Tensor, nn

from tc_fairseq.backbone.aided import Manner
from tc_fairseq.errors import UserError
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.text.vocabulary import EOS


class EtcPipeline(Manner):
    def __init__(self, independent_encoder: nn.Module | None = None) -> None:
        super().__init__()
        self.encoder = independent_encoder

    def forward(self, source: Encoding, ratio: float, compression: Tensor | None, encoder: nn.Module) -> Memory:
        if compression is None:
            raise UserError("this model reads a compression of each sentence, but got none.")
        states, mask, _ = (self.encoder or encoder)(compression).memory
        has_words = (mask & (compression != EOS)).any(1, keepdim=True)
        return Memory(states, mask & has_words)
