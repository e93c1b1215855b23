"""An encoder and a decoder: a translator, plain or aided, or the ETC model."""

from torch import Tensor

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.networks.network import Network
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.text.vocabulary import Vocabulary


class Seq2Seq(Network):
    def __init__(
        self, encoder: AidedEncoder, decoder: Decoder, target_vocabulary: Vocabulary, *, paragraphs: bool
    ) -> None:
        super().__init__(encoder)
        self.decoder = decoder
        self.target_vocabulary, self.paragraphs = target_vocabulary, paragraphs
        self.longest_output = decoder.stack.config.max_positions - 1

    def forward(
        self, source: Tensor, previous: Tensor, compression: Tensor | None = None, budgets: Tensor | None = None
    ) -> Tensor:
        """The decoder's [batch, time, dim] states under teacher forcing."""
        return self.decoder(previous, self.encoder(source, compression), budgets=budgets)
