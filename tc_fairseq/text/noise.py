"""The one noiser: it turns plain text into a training pair (section 5, and the objectives of Table II)."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from tc_fairseq.errors import UserError
from tc_fairseq.text.asides import with_asides
from tc_fairseq.text.length import DEFAULT_RATIO
from tc_fairseq.text.sentences import sentence_ends

OBJECTIVES = ("etc", "asides", "dae", "mlm", "mass")
MLM_SHARE, MASS_SHARE, DAE_REACH = 0.15, 0.5, 3  # as their authors have them


@dataclass(frozen=True)
class Noise:
    ratio: float = DEFAULT_RATIO  # clean length over the length after adding words
    donors: int = 2  # how many other texts the caller draws
    shuffle: int = 2  # the size of the n-grams that move; 0 inserts the added words and keeps the order
    dropout: float = 0.1
    sentences: bool = False  # for paragraphs: add and shuffle sentences, not words
    objective: str = "etc"

    def __post_init__(self) -> None:
        if not 0 < self.ratio <= 1:
            raise UserError(f"the noise ratio must be above 0 and at most 1, but it is {self.ratio}. Try 0.6.")
        if self.donors < 0:
            raise UserError(f"the number of donor sentences cannot be negative, but it is {self.donors}. Try 2.")
        if self.shuffle < 0:
            raise UserError(f"the shuffled n-gram size cannot be negative, but it is {self.shuffle}. 0 keeps order.")
        if not 0 <= self.dropout < 1:
            raise UserError(f"word dropout must be at least 0 and below 1, but it is {self.dropout}. Try 0.1.")
        if self.objective not in OBJECTIVES:
            raise UserError(f"the noise must be one of {', '.join(OBJECTIVES)}, but it is {self.objective!r}.")

    @property
    def growth(self) -> float:
        """The expected length of a noisy text over that of the clean one."""
        return (1 - self.dropout) / self.ratio if self.objective in ("etc", "asides") else 1.0

    def pair[W](
        self,
        words: Sequence[W],
        donors: Sequence[Sequence[W]],
        rng: random.Random,
        *,
        mask: W,
        spell: Callable[[W], str],
    ) -> tuple[list[W], list[bool], list[W]]:
        """Return the input, whether each of its words is in the target, and the target."""
        if self.objective in ("etc", "asides") or not words:
            return *self.apply(words, donors, rng, spell), list(words)
        places = range(len(words))
        if self.objective == "dae":  # drop words, blank words, and move each by a few places at most
            order = sorted(self._spared(places, len(words), rng), key=lambda i: i + rng.uniform(0, DAE_REACH + 1))
            shown = [rng.random() >= self.dropout for _ in order]
            return [words[i] if seen else mask for i, seen in zip(order, shown, strict=True)], shown, list(words)
        count = max(1, round(len(words) * (MLM_SHARE if self.objective == "mlm" else MASS_SHARE)))
        start = rng.randint(0, len(words) - count)
        hidden = set(rng.sample(places, count) if self.objective == "mlm" else range(start, start + count))
        noisy = list(words)
        for i in sorted(hidden):
            noisy[i] = rng.choices([mask, rng.choice([*chain(*donors), *words]), words[i]], [8, 1, 1])[0]
        return noisy, [False] * len(noisy), [words[i] for i in sorted(hidden)]

    def apply[W](
        self, words: Sequence[W], donors: Sequence[Sequence[W]], rng: random.Random, spell: Callable[[W], str] = str
    ) -> tuple[list[W], list[bool]]:
        """Add words, shuffle, and drop words. Return the noisy words and, for each, whether it is the text's own."""
        if not words:
            return [], []
        own, pool = len(words), [*words, *chain(*donors)]
        count = round(min(len(pool) - own, own * (1 / self.ratio - 1)))
        if self.objective == "asides":
            order = with_asides([list(map(spell, text)) for text in (words, *donors)], count, rng)
        else:
            mine, added = (
                _sentences([list(map(spell, text)) for text in (words, *donors)], count, rng)
                if self.sentences
                else self._words(own, len(pool), count, rng)
            )
            units = rng.sample(mine + added, len(mine + added)) if self.shuffle else _interleaved(mine, added, rng)
            order = list(chain(*units))
        order = self._spared(order, own, rng)
        return [pool[index] for index in order], [index < own for index in order]

    def _words(self, own: int, total: int, count: int, rng: random.Random) -> tuple[list[list[int]], list[list[int]]]:
        # In the donors' order, or fluency alone would tell an added n-gram from the sentence's own.
        extended = [*range(own), *sorted(rng.sample(range(own, total), count))]
        size = self.shuffle or 1
        units = [extended[start : start + size] for start in range(0, len(extended), size)]
        return units[: own // size], units[own // size :]

    def _spared(self, order: Sequence[int], own: int, rng: random.Random) -> list[int]:
        """Word dropout, which leaves at least one of the text's own words."""
        spared = {index for index in order if rng.random() >= self.dropout}
        if min(spared, default=own) >= own:
            spared.add(rng.randrange(own))
        return [index for index in order if index in spared]


def _sentences(texts: list[list[str]], count: int, rng: random.Random) -> tuple[list[list[int]], list[list[int]]]:
    """The first text's sentences, and sentences of the others with about `count` words, as places in all the words."""
    offset, split = 0, []
    for text in texts:
        cuts = sorted({0, *sentence_ends(text), len(text)})
        split.append([list(range(offset + start, offset + end)) for start, end in pairwise(cuts)])
        offset += len(text)
    added, offered = [], list(chain(*split[1:]))
    for sentence in rng.sample(offered, len(offered)):
        if len(sentence) <= 2 * count:
            added.append(sentence)
            count -= len(sentence)
    return split[0], added


def _interleaved(mine: list[list[int]], added: list[list[int]], rng: random.Random) -> list[list[int]]:
    """Both in their order, the added ones at random places."""
    total = len(mine) + len(added)
    places, own, others = set(rng.sample(range(total), len(added))), iter(mine), iter(added)
    return [next(others if place in places else own) for place in range(total)]
