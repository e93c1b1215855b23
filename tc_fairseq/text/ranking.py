"""The order in which to keep words, for a scorer that has learnt from single sentences at one length.

Its scores tell which words that length keeps. They say little about a longer compression, or a shorter one.
"""

import math
import re
from collections.abc import Sequence

from tc_fairseq.text.sentences import sentence_ends

LEFTWARD_STEPS = 2  # a phrase mostly grows to its right, and what leads up to a clause is seldom missed
PAUSE_STEPS = 5  # what punctuation sets off can go without harm to the rest
FACT_ODDS = math.exp(4)  # by which a name or a number is favoured in a paragraph

_ENDS_IN_PAUSE = re.compile(r"(?:[,;:.!?)\]—–，；：。！？、]|--|^-)[\"'”’»]*$")
_OPENING_BRACKETS = ("(", "[", "（")


def for_longer(words: Sequence[str], kept: Sequence[bool]) -> list[float]:
    """The kept words first, and then their neighbours, so that phrases grow and no scraps are added."""
    first = kept.index(True) if any(kept) else 0
    steps = [0] * len(words)
    for index in range(first + 1, len(words)):
        if not kept[index]:
            steps[index] = steps[index - 1] + 1 + PAUSE_STEPS * _is_pause(words[index - 1], words[index])
    for index in reversed(range(first)):
        steps[index] = steps[index + 1] + LEFTWARD_STEPS + PAUSE_STEPS * _is_pause(words[index], words[index + 1])
    return [-count for count in steps]


def for_shorter(words: Sequence[str], chances: Sequence[float]) -> list[float]:
    """By their odds, with bare punctuation last. A paragraph's sentences cannot all stay whole, so its facts lead."""
    starts = {0, *sentence_ends(words)} - {len(words)}
    ranks = []
    for index, (word, chance) in enumerate(zip(words, chances, strict=True)):
        letters = "".join(filter(str.isalnum, word))
        is_fact = any(map(str.isdigit, letters)) or (letters[:1].isupper() and index not in starts)
        odds = chance / max(1 - chance, 1e-9) if letters else 0.0
        ranks.append(odds * FACT_ODDS if is_fact and len(starts) > 1 else odds)
    return ranks


def _is_pause(left: str, right: str) -> bool:
    return bool(_ENDS_IN_PAUSE.search(left)) or right.startswith(_OPENING_BRACKETS)
