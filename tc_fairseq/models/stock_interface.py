"""Our encoder and decoder as fairseq's own generator calls them, for the searches that ours leaves to it."""

from typing import Any

from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.search.steppers import stepper_for
from tc_fairseq.text.length import budget


class StockEncoder(FairseqEncoder):
    def __init__(self, encoder: AidedEncoder) -> None:
        super().__init__(dictionary=None)
        self.encoder = encoder

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor, compression_tokens: Tensor | None = None, budgets: object = None
    ) -> list[Memory]:
        return self.encoder(src_tokens, compression_tokens)

    def reorder_encoder_out(self, encoder_out: list[Memory], new_order: Tensor) -> list[Memory]:
        return [Memory._make(part if part is None else part[new_order] for part in memory) for memory in encoder_out]


class StockDecoder(FairseqIncrementalDecoder):
    def __init__(self, decoder: Decoder, ratio: float) -> None:
        super().__init__(dictionary=None)
        self.decoder, self.ratio = decoder, ratio

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: list[Memory], incremental_state: dict[str, Any]
    ) -> tuple[Tensor, Tensor]:
        if not incremental_state:
            marks = 1 + self.decoder.source_start
            budgets = [budget(length - marks, self.ratio) for length in encoder_out[0].mask.sum(1).tolist()]
            incremental_state["stepper"] = stepper_for(self.decoder, encoder_out, attention=True, budgets=budgets)
        log_probs, attention = incremental_state["stepper"].step(prev_output_tokens[:, -1].cpu().numpy())
        return log_probs[:, None], attention[:, None]

    def reorder_incremental_state_scripting(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        incremental_state["stepper"].reorder(new_order.cpu().numpy())
