"""Noise that reads as a longer sentence would: what other sentences say on the side, each piece in its usual place.

A denoiser of the paper's shuffled words never sees a fluent input with something to spare, and so copies one.
"""

import random
from itertools import pairwise

SINGLE_WORDS = 0.2  # the share of the added words that are strewn in one by one


def with_asides(texts: list[list[str]], count: int, rng: random.Random) -> list[int]:
    """Add about `count` words of the other texts to the first, and return places in the words of all.

    A comma or a full stop is expected as a word of its own.
    """
    end, offset = _before_full_stop(texts[0]), len(texts[0])
    gaps: list[list[int]] = [[] for _ in range(offset + 1)]  # what goes before each own word, and after the last
    tails: list[list[list[int]]] = []
    singles = round(count * SINGLE_WORDS)
    count -= singles
    for text in texts[1:]:
        places = list(range(offset, offset + _before_full_stop(text)))
        commas = [index for index, word in enumerate(text[: len(places)]) if word == ","]
        offset += len(text)
        if len(commas) % 2 and 0 < commas[0] < min(count, len(text) / 2) and not gaps[0]:  # "In 2010, ..."
            gaps[0], commas = places[: commas[0] + 1], commas[1:]
            count -= len(gaps[0])
        for first, second in pairwise(commas[:2]):  # "..., who is 40, ..."
            if second - first < count and end > 1:
                gaps[rng.randint(1, max(1, min(first, end // 2)))] += places[first : second + 1]
                count -= second + 1 - first
        starts = [i for i in range(len(places) // 4, len(places)) if _is_link(text[i]) and not _is_link(text[i - 1])]
        tails.append([places[start:] for start in starts])
    for longest_first in tails:  # "... after a long illness, police said."
        tail = next((tail for tail in longest_first if len(tail) <= count), [])
        gaps[end] += tail
        count -= len(tail)
    for place in rng.sample(range(len(texts[0]), offset), min(singles, offset - len(texts[0]))):
        rng.choice(gaps[: end + 1]).append(place)
    return [place for own, gap in enumerate(gaps) for place in [*gap, own][: len(gap) + (own < len(texts[0]))]]


def _is_link(word: str) -> bool:
    """A comma, or a word short enough to be a preposition or a conjunction: a phrase may begin with it."""
    return word == "," or (word.islower() and len(word) <= 5)


def _before_full_stop(words: list[str]) -> int:
    return len(words) - (words[-1:] in (["."], ["!"], ["?"]))
