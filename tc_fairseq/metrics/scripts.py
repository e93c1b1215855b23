"""The writing system of a text, which decides how a metric must cut it into words."""

from collections.abc import Iterable

import regex

# Scripts that put no spaces between words. Unicode's class SA holds Thai, Lao, Khmer and Burmese.
UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}\p{Line_Break=SA}ー]")
_LETTERS = regex.compile(r"[\p{L}\p{M}]+")


def share_of_letters(lines: Iterable[str], letter: regex.Pattern[str]) -> float:
    """The share of the letters that match `letter`, which must match nothing in ASCII."""
    text = " ".join(lines)
    if text.isascii() or not letter.search(text):
        return 0
    letters = "".join(_LETTERS.findall(text))
    return letter.subn("", letters)[1] / max(1, len(letters))
