"""The three noises that turn a plain sentence into the input of a compression pair (section 5)."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from tc_fairseq.errors import UserError
from tc_fairseq.text.length import DEFAULT_RATIO

W = TypeVar("W")


@dataclass(frozen=True)
class Noise:
    """Additive sampling, shuffling and word dropout, in that order. The clean sentence is the target."""

    ratio: float = DEFAULT_RATIO  # clean length over the length after adding words
    donors: int = 2  # how many other sentences the caller draws for `apply`
    shuffle: int = 2  # the size of the n-grams that move; 0 inserts the added words and keeps the order
    dropout: float = 0.1

    def __post_init__(self) -> None:
        if not 0 < self.ratio <= 1:
            raise UserError(f"the noise ratio must be above 0 and at most 1, but it is {self.ratio}. Try 0.6.")
        if self.donors < 0:
            raise UserError(f"the number of donor sentences cannot be negative, but it is {self.donors}. Try 2.")
        if self.shuffle < 0:
            raise UserError(f"the shuffled n-gram size cannot be negative, but it is {self.shuffle}. 0 keeps order.")
        if not 0 <= self.dropout < 1:
            raise UserError(f"word dropout must be at least 0 and below 1, but it is {self.dropout}. Try 0.1.")

    def apply(
        self, words: Sequence[W], donors: Sequence[Sequence[W]], rng: random.Random
    ) -> tuple[list[W], list[bool]]:
        """Return the noisy words and, for each, whether it is the sentence's own."""
        if not words:
            return [], []
        own = len(words)
        extended = [*words, *self._sample(own, donors, rng)]
        order = self._shuffled(len(extended), rng) if self.shuffle else _interleaved(own, len(extended), rng)
        spared = self._spared(len(extended), own, rng)
        order = [index for index in order if spared[index]]
        return [extended[index] for index in order], [index < own for index in order]

    def _sample(self, length: int, donors: Sequence[Sequence[W]], rng: random.Random) -> list[W]:
        pool = [word for donor in donors for word in donor]
        count = round(min(len(pool), length * (1 / self.ratio - 1)))
        # In the donors' order, or fluency alone would tell an added n-gram from the sentence's own.
        return [pool[index] for index in sorted(rng.sample(range(len(pool)), count))]

    def _shuffled(self, total: int, rng: random.Random) -> list[int]:
        starts = list(range(0, total, self.shuffle))
        rng.shuffle(starts)
        return [index for start in starts for index in range(start, min(start + self.shuffle, total))]

    def _spared(self, total: int, own: int, rng: random.Random) -> list[bool]:
        spared = [rng.random() >= self.dropout for _ in range(total)]
        if not any(spared[:own]):
            spared[rng.randrange(own)] = True
        return spared


def _interleaved(own: int, total: int, rng: random.Random) -> list[int]:
    """The first `own` indices in order, with the others inserted at random places."""
    places = set(rng.sample(range(total), total - own))
    sentence, added = iter(range(own)), iter(range(own, total))
    return [next(added if place in places else sentence) for place in range(total)]
