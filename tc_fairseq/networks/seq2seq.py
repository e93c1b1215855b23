"""An encoder and a decoder: a translator, plain or aided, or the ETC model."""

from torch import Tensor, nn

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.text.vocabulary import Vocabulary


class Seq2Seq(nn.Module):
    def __init__(
        self, encoder: AidedEncoder, decoder: Decoder, target_vocabulary: Vocabulary, *, paragraphs: bool
    ) -> None:
        super().__init__()
        self.encoder, self.decoder = encoder, decoder
        self.target_vocabulary, self.paragraphs = target_vocabulary, paragraphs
        self.longest_output = decoder.stack.config.max_positions - 1

    def forward(
        self, source: Tensor, previous: Tensor, compression: Tensor | None = None, budgets: Tensor | None = None
    ) -> Tensor:
        """The decoder's [batch, time, dim] states under teacher forcing."""
        return self.decoder(previous, self.encoder(source, compression), budgets=budgets)
