"""From the pieces that a compressor wrote to its output: whole, faithful units within the budget (section 4.1)."""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

from tc_fairseq.text.faithfulness import has_new_name, repairs
from tc_fairseq.text.sentences import sentence_ends
from tc_fairseq.text.units import units_of
from tc_fairseq.text.words import Marking


class Unit(NamedTuple):
    text: str
    pieces: Sequence[str]


class Trimmed(NamedTuple):
    pieces: list[str]
    capped: bool  # whether the budget kept the model from saying more


def trimmed(
    source: Sequence[str],
    written: Sequence[str],
    marking: Marking,
    budget: int,
    *,
    following: str | None = None,  # the piece that would have come next, if a limit ended the writing
    paragraphs: bool = False,  # whether to keep whole sentences only
) -> Trimmed:
    """Nothing may be left, if the model wrote nothing whole. Only a single unit may exceed the budget."""
    words = marking.words([*written, following] if following else written)
    unfinished = words.pop() if following or (words and not marking.closes(words[-1][-1])) else []
    read, units = _units(marking.words(source), marking), _units(words, marking)
    changes = repairs([unit.text for unit in read], [unit.text for unit in units])
    mended: list[Unit | None] = list(units)
    for index, place in changes.items():
        mended[index] = None if place is None else read[place]._replace(pieces=marking.spaced(read[place].pieces))

    parts = [[unit] for unit in mended if unit]
    if paragraphs:
        ends = sentence_ends([*(unit.text for unit in units), marking.join(unfinished)])
        ends = sorted({0, *(end for end in ends if end <= len(units)), *(() if following else [len(units)])})
        text = marking.join(source)
        sentences = (mended[start:end] for start, end in pairwise(ends))
        parts = [whole for sentence in sentences if (whole := _if_faithful(sentence, text))]
    fitting = _fitting(parts, budget, at_least_one=not paragraphs)
    return Trimmed(_pieces(parts[:fitting]), bool(unfinished) or fitting < len(parts))


def opening(source: Sequence[str], marking: Marking, budget: int, *, paragraphs: bool = False) -> list[str]:
    """What stands in for an output of which nothing is left: the text's first sentence, or else its first words."""
    units = _units(marking.words(source), marking)
    if paragraphs and budget:
        return _pieces([units[: min(sentence_ends([unit.text for unit in units]), default=len(units))]])
    parts = [[unit] for unit in units]
    return _pieces(parts[: _fitting(parts, budget, at_least_one=True)])


def _units(words: Sequence[Sequence[str]], marking: Marking) -> list[Unit]:
    texts = list(map(marking.join, words))
    return [Unit(" ".join(texts[start:end]), list(chain(*words[start:end]))) for start, end in units_of(texts)]


def _if_faithful(sentence: Sequence[Unit | None], source: str) -> list[Unit]:
    """A sentence with a made-up number or name is left out whole."""
    units = [unit for unit in sentence if unit]
    return [] if len(units) < len(sentence) or has_new_name(source, " ".join(unit.text for unit in units)) else units


def _fitting(parts: Sequence[Sequence[Unit]], budget: int, *, at_least_one: bool) -> int:
    sizes = accumulate(sum(len(unit.pieces) for unit in part) for part in parts)
    return max(sum(size <= budget for size in sizes), int(at_least_one and budget > 0 and bool(parts)))


def _pieces(parts: Sequence[Sequence[Unit]]) -> list[str]:
    return [piece for part in parts for unit in part for piece in unit.pieces]
