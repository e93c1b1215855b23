"""A reader's network: an encoder, aided or not, under a head."""

from torch import Tensor

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.networks.network import Network
from tc_fairseq.networks.readers.heads import Head, Logits
from tc_fairseq.networks.readers.rows import Rows


class ReaderNetwork(Network):
    def __init__(self, encoder: AidedEncoder, head: Head | None) -> None:
        super().__init__(encoder)
        self.head = head

    def states(self, rows: Rows, compressions: Rows | None = None) -> Tensor:
        """Hx' of Eq. 17, or Hx without a manner: [rows, time, dim]."""
        (memory,) = self.encoder(rows, compressions)
        return memory.states

    def forward(self, rows: Rows, compressions: Rows | None = None) -> Logits:
        assert self.head is not None
        return self.head(self.states(rows, compressions))
