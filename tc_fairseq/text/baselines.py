"""Compressors that need no model. Each maps (line, ratio) to a line, and counts words as `text.units` finds them."""

import random
from collections.abc import Callable

from tc_fairseq.text.length import budget
from tc_fairseq.text.sentences import sentence_spans
from tc_fairseq.text.units import excerpt, word_spans


def all_text(line: str, ratio: float) -> str:
    """The whole line, whatever the ratio."""
    return line


def first_8_words(line: str, ratio: float) -> str:
    """The paper's F8W, whatever the ratio."""
    return excerpt(line, word_spans(line)[:8])


def lead(line: str, ratio: float) -> str:
    """The first words, as many as the length rule allows."""
    words = word_spans(line)
    return excerpt(line, words[: budget(len(words), ratio)])


def lead_3(line: str, ratio: float) -> str:
    """The first three sentences, whatever the ratio."""
    return excerpt(line, sentence_spans(line)[:3])


def random_words(line: str, ratio: float) -> str:
    """Random words in source order. The line is its own seed, so the other lines do not matter."""
    words = word_spans(line)
    chosen = random.Random(line).sample(range(len(words)), budget(len(words), ratio))
    return excerpt(line, [words[index] for index in sorted(chosen)])


BASELINES: dict[str, Callable[[str, float], str]] = {
    "all": all_text,
    "f8w": first_8_words,
    "lead": lead,
    "lead3": lead_3,
    "random": random_words,
}
WITH_BUDGET = ("lead", "random")
