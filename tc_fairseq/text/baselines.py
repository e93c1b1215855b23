"""Compressors that need no model. Each maps (line, ratio) to a line, and counts space-separated words."""

import random
import re
from collections.abc import Callable

from tc_fairseq.text.length import budget

# Final punctuation with any closing quotes or brackets, which tokenised text sets apart.
_SENTENCE_END = re.compile(r"(?<!\S)(\S*)[.!?](?:[\"'”’»)\]]| ''| [”’»)\]])* (?=(\S))")
_ABBREVIATION = re.compile(r"\W*(?:(?:[^\W\d]\.)*[^\W\d]|Mrs?|Ms|Dr|Prof|St|Sen|Rep|Gov|Gen|Lt|Col|Sgt|Rev|vs)")


def all_text(line: str, ratio: float) -> str:
    """The whole line, whatever the ratio."""
    return line


def first_8_words(line: str, ratio: float) -> str:
    """The paper's F8W, whatever the ratio."""
    return " ".join(line.split()[:8])


def lead(line: str, ratio: float) -> str:
    """The first words, as many as the length rule allows."""
    words = line.split()
    return " ".join(words[: budget(len(words), ratio)])


def lead_3(line: str, ratio: float) -> str:
    """The first three sentences, whatever the ratio."""
    ends = [match.end() for match in _SENTENCE_END.finditer(line) if _ends_sentence(*match.groups())]
    return line[: ends[2]].rstrip() if len(ends) >= 3 else line


def random_words(line: str, ratio: float) -> str:
    """Random words in source order. The line is its own seed, so the other lines do not matter."""
    words = line.split()
    chosen = random.Random(line).sample(range(len(words)), budget(len(words), ratio))
    return " ".join(words[index] for index in sorted(chosen))


def _ends_sentence(word: str, following: str) -> bool:
    # A full stop that stands alone comes from a tokeniser, which has decided already.
    return not word or not (following.islower() or _ABBREVIATION.fullmatch(word))


BASELINES: dict[str, Callable[[str, float], str]] = {
    "all": all_text,
    "f8w": first_8_words,
    "lead": lead,
    "lead3": lead_3,
    "random": random_words,
}
