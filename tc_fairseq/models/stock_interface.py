"""Our encoder and decoder as fairseq's own generator calls them, for the searches that ours leaves to it."""

from typing import Any

import numpy as np
from fairseq.models import FairseqEncoder, FairseqIncrementalDecoder
from torch import Tensor

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.search.stepper import DecoderStepper


class StockEncoder(FairseqEncoder):
    def __init__(self, encoder: AidedEncoder) -> None:
        super().__init__(dictionary=None)
        self.encoder = encoder

    def forward(
        self, src_tokens: Tensor, src_lengths: Tensor, compression_tokens: Tensor | None = None
    ) -> list[Memory]:
        return self.encoder(src_tokens, compression_tokens)

    def reorder_encoder_out(self, encoder_out: list[Memory], new_order: Tensor) -> list[Memory]:
        return [Memory._make(part if part is None else part[new_order] for part in memory) for memory in encoder_out]


class StockDecoder(FairseqIncrementalDecoder):
    """A stepper keeps its hypotheses grouped by ancestor. `order` maps its rows to the generator's."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__(dictionary=None)
        self.decoder = decoder

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: list[Memory], incremental_state: dict[str, Any]
    ) -> tuple[Tensor, Tensor]:
        state = incremental_state
        if not state:
            state.update(
                stepper=DecoderStepper(self.decoder, encoder_out, attention=True),
                order=np.arange(len(prev_output_tokens)),
            )
        log_probs, attention = state["stepper"].step(prev_output_tokens[:, -1].cpu().numpy()[state["order"]])
        rows = state["order"].argsort()
        return log_probs[rows, None], attention[rows, None]

    def reorder_incremental_state_scripting(self, incremental_state: dict[str, Any], new_order: Tensor) -> None:
        parents = incremental_state["order"].argsort()[new_order.cpu().numpy()]
        incremental_state["order"] = parents.argsort(kind="stable")
        incremental_state["stepper"].reorder(np.sort(parents))
