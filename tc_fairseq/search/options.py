"""What a user can set about a search."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.text.vocabulary import EOS

FAST_MARGIN = 1.5  # nats
MAX_BEAM = 1000

_RANGES: dict[str, tuple[type, float, float]] = {  # the type, and the least and greatest value
    "beam": (int, 1, MAX_BEAM),
    "nbest": (int, 1, MAX_BEAM),
    "min_length": (int, 0, math.inf),
    "no_repeat_ngram": (int, 0, math.inf),
    "unknown_penalty": (float, -100, math.inf),
    "temperature": (float, 1e-6, 1000),
    "margin": (float, 1e-4, math.inf),
    "length_penalty": (float, -10, 10),
    "max_length_a": (float, 0, 1000),
    "max_length_b": (int, 0, 10**9),
    "alpha": (float, -10, 10),
    "beta": (float, 0, 1000),
}


@dataclass(frozen=True, kw_only=True)
class SearchOptions:
    beam: int = 5
    nbest: int = 1
    min_length: int = 1
    no_repeat_ngram: int = 0
    unknown_penalty: float = 0.0
    temperature: float = 1.0
    margin: float = math.inf  # if finite, prune: no hypothesis falls further than this behind its sentence's best
    banned: tuple[int, ...] = ()  # tokens that are never written, besides padding

    # Translation, as in fairseq.
    length_penalty: float = 1.0
    max_length_a: float = 0.0
    max_length_b: int = 200

    # Compression (Eq. 4-6).
    alpha: float = 0.5
    beta: float = 0.0  # the paper's 0.2 drives a compression to its cap
    as_translation: bool = False  # score and stop as in translation, which summarisers such as BART were tuned for

    def __post_init__(self) -> None:
        for name, allowed in _RANGES.items():
            _check_number(name, getattr(self, name), *allowed)
        if self.nbest > self.beam:
            raise UserError(f"nbest must be at most the beam, {self.beam}, but is {self.nbest}. Widen the beam.")
        if not isinstance(self.as_translation, bool):
            raise UserError(f"as_translation must be true or false, but is {self.as_translation!r:.40}.")
        if not isinstance(self.banned, tuple | list) or not all(map(_can_be_banned, self.banned)):
            raise UserError(f"banned must list token ids other than {EOS}, the end, but is {self.banned!r:.40}.")
        object.__setattr__(self, "banned", tuple(self.banned))  # JSON gives a list


def _check_number(name: str, value: Any, kind: type, least: float, greatest: float) -> None:
    is_number = isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
    if not (is_number and least <= value <= greatest):
        number = "a whole number" if kind is int else "a number"
        span = f"of {least:,} or more" if greatest == math.inf else f"from {least:,} to {greatest:,}"
        raise UserError(f"{name} must be {number} {span}, but is {value!r:.40}.")


def _can_be_banned(token: object) -> bool:
    return type(token) is int and token >= 0 and token != EOS


def margin_for(precision: str) -> float:
    """int8 is the one switch for the fastest settings, so it also prunes beams. The others search fully."""
    return FAST_MARGIN if precision == "int8" else math.inf


def describe_decoding(precision: str) -> str:
    """For a run's log: the precision, and the pruning that comes with it."""
    margin = margin_for(precision)
    return precision if margin == math.inf else f"{precision}, beams pruned at {margin:g} nats"
