"""Fertility labels for the words of a text, from its compression."""

import re
from collections.abc import Sequence
from itertools import islice

from tc_fairseq.text.alignment import kept_words

_PART = re.compile(r"[^\W_]+")


def kept_labels(words: Sequence[str], compression: Sequence[str]) -> list[bool]:
    """A word is kept if half of its letters are, so "Kazakhstan" keeps "Kazakhstan's", whatever the case."""
    parts = [_parts(word) for word in words]
    wanted = [part for word in compression for part in _parts(word)]
    found = iter(kept_words([part for own in parts for part in own], wanted))
    labels = []
    for own in parts:
        kept = [part for part, is_kept in zip(own, islice(found, len(own)), strict=True) if is_kept]
        labels.append(2 * len("".join(kept)) >= len("".join(own)))
    return labels


def _parts(word: str) -> list[str]:
    return _PART.findall(word.casefold()) or [word]
