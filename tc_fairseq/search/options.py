"""What a user can set about a search."""

import math
from dataclasses import dataclass

from tc_fairseq.errors import UserError

FAST_MARGIN = 1.5  # the smallest that cost no BLEU on any Multi30k validation run


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    beam: int = 5
    nbest: int = 1
    min_length: int = 1
    no_repeat_ngram: int = 0
    unknown_penalty: float = 0.0
    temperature: float = 1.0
    margin: float = math.inf  # drop a hypothesis whose log-probability is this far below its sentence's best

    # Translation, as in fairseq.
    length_penalty: float = 1.0
    max_length_a: float = 0.0
    max_length_b: int = 200

    # Compression (Eq. 4-6).
    alpha: float = 0.5
    beta: float = 0.2
    as_translation: bool = False  # score and stop by the settings above, as summarisers such as BART were tuned to

    def __post_init__(self) -> None:
        if self.beam < 1:
            raise UserError(f"the beam must be 1 or more, but is {self.beam}.")
        if self.temperature <= 0:
            raise UserError(f"the temperature must be above 0, but is {self.temperature}.")
        if self.beta < 0:
            raise UserError(f"the coverage weight must not be negative, but is {self.beta}.")


def margin_for(precision: str) -> float:
    """int8 is the one switch for the fastest settings, so it also prunes beams. The others search fully."""
    return FAST_MARGIN if precision == "int8" else math.inf


def describe_decoding(precision: str) -> str:
    """For the log of a run: all that makes its output differ from an exact search's."""
    margin = margin_for(precision)
    return precision if margin == math.inf else f"{precision}, beams pruned at {margin:g} nats"
