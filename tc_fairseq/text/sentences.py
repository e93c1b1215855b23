"""Where the sentences of a paragraph end, in raw or in tokenised text."""

import re
from collections.abc import Sequence
from itertools import pairwise

_FINAL = re.compile(r"(.*)[.!?。！？][\"'”’»)\]]*")
_CLOSING = re.compile(r"''|[”’»)\]]")  # which tokenised text sets apart
_ABBREVIATION = re.compile(
    r"\W*(?:(?:[^\W\d]\.)*[^\W\d]|Mrs?|Ms|Dr|Prof|St|Mt|Sen|Rep|Gov|Gen|Lt|Col|Capt|Sgt|Rev|vs|Inc|Corp|Co|Ltd|Jr|Sr)"
)
_BEFORE_NUMBER = re.compile(r"\W*(?:Nos?|Jan|Feb|Mar|Apr|Aug|Sept?|Oct|Nov|Dec)")


def sentence_ends(words: Sequence[str]) -> list[int]:
    """The numbers of words after which a sentence is complete."""
    ends = []
    for index, word in enumerate(words):
        if final := _FINAL.fullmatch(word):
            end = index + 1
            while end < len(words) and _CLOSING.fullmatch(words[end]):
                end += 1
            goes_on = end < len(words) and (words[end][:1].islower() or _is_abbreviation(word, final[1], words[end]))
            if not final[1] or not goes_on:  # a full stop that stands alone comes from a tokeniser, which has decided
                ends.append(end)
    return ends


def split_sentences(line: str) -> list[str]:
    words = line.split()
    cuts = sorted({0, *sentence_ends(words), len(words)})
    return [" ".join(words[start:end]) for start, end in pairwise(cuts)]


def _is_abbreviation(word: str, stem: str, following: str) -> bool:
    known = _ABBREVIATION.fullmatch(stem) or (following[:1].isdigit() and _BEFORE_NUMBER.fullmatch(stem))
    return word[len(stem)] == "." and bool(known)
