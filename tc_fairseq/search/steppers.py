"""Which stepper runs a decoder."""

from collections.abc import Sequence
from typing import Any

from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.search.compiled_stepper import CompiledStepper
from tc_fairseq.search.dense_stepper import DenseStepper
from tc_fairseq.search.stepper import DecoderStepper


def stepper_for(decoder: Decoder, memories: Sequence[Memory], *, attention: bool, **options: Any) -> DecoderStepper:
    kind = DecoderStepper if memories[0].states.is_cpu else DenseStepper
    if decoder.compiled_step and not attention:  # which a compiled step does not give
        kind = CompiledStepper
    return kind(decoder, memories, attention=attention, **options)
