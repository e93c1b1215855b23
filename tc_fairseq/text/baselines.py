"""Compressors that need no model. Each maps (line, ratio) to a line, and counts space-separated words."""

import random
from collections.abc import Callable

from tc_fairseq.text.length import budget
from tc_fairseq.text.sentences import split_sentences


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
    return " ".join(split_sentences(line)[:3])


def random_words(line: str, ratio: float) -> str:
    """Random words in source order. The line is its own seed, so the other lines do not matter."""
    words = line.split()
    chosen = random.Random(line).sample(range(len(words)), budget(len(words), ratio))
    return " ".join(words[index] for index in sorted(chosen))


BASELINES: dict[str, Callable[[str, float], str]] = {
    "all": all_text,
    "f8w": first_8_words,
    "lead": lead,
    "lead3": lead_3,
    "random": random_words,
}
