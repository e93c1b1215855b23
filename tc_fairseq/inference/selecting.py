"""Compression by keeping the input's own words. They are cut from the line by their offsets, and never respelt."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence

from tc_fairseq.files.lines import clean
from tc_fairseq.inference.engine import Engine
from tc_fairseq.inference.fertility import ScoredLine
from tc_fairseq.metrics.copying import Tally
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.text.length import budget
from tc_fairseq.text.ranking import for_longer, for_shorter
from tc_fairseq.text.results import Result, losses_of
from tc_fairseq.text.selection import best_units
from tc_fairseq.text.units import excerpt


def selected(
    engine: Engine,
    lines: Iterable[ScoredLine],
    tally: Tally,
    *,
    ratio: float,
    words: int | None = None,
    fill: bool | None = None,
    keep: Sequence[str] = (),
) -> Iterator[Result]:
    """A line is ranked as a whole. Our own encoder's ratio counts subwords, as in the paper, and any other's words."""
    fill = engine.settings.fill if fill is None else fill
    patterns = [
        re.compile(r"\s+".join(map(re.escape, unicodedata.normalize(form, text).split())))
        for text in keep
        for form in ("NFC", "NFD")
    ]
    for scored in lines:
        sizes = scored.subwords if engine.spec.task == COMPRESSION and not words else scored.words
        limit, worthwhile = words or budget(sum(sizes), ratio), _worthwhile(engine, scored.fertility, sizes)
        ranks = _ranks(engine, scored, has_room=worthwhile <= limit, fill=fill)
        required = _touched(scored, patterns)
        kept = best_units(ranks, sizes, limit, worthwhile=None if fill else worthwhile, required=required)
        text = clean(excerpt(scored.line, [scored.units[unit] for unit in kept]))
        tally.add(clean(scored.line), text, capped=worthwhile > limit)
        losses = losses_of(unknown=scored.has_unknown, over_budget=sum(sizes[unit] for unit in kept) > limit)
        spans = [(*scored.units[unit], round(scored.fertility[unit], 4)) for unit in kept]
        yield Result(text, losses, kept=[{"start": start, "end": end, "score": score} for start, end, score in spans])


def _ranks(engine: Engine, scored: ScoredLine, *, has_room: bool, fill: bool) -> Sequence[float]:
    """Fertility, as in Eq. 8, unless a scorer of single sentences is asked for another length than its own."""
    if not (engine.spec.config.only_scores and engine.splits_sentences) or (has_room and not fill):
        return scored.fertility
    units = [scored.line[start:end] for start, end in scored.units]
    if has_room:
        return for_longer(units, [chance > engine.settings.keep_above for chance in scored.fertility])
    return for_shorter(units, scored.fertility)


def _worthwhile(engine: Engine, fertility: Sequence[float], sizes: Sequence[int]) -> int:
    """How much the model would keep without a budget."""
    likely = sum(size for chance, size in zip(fertility, sizes, strict=True) if chance > engine.settings.keep_above)
    if not engine.paragraphs:
        return likely
    # A summary holds so few of its words that none may be likely: keep as many as are expected.
    return max(likely, int(sum(chance * size for chance, size in zip(fertility, sizes, strict=True))))


def _touched(scored: ScoredLine, patterns: Sequence[re.Pattern[str]]) -> set[int]:
    """The units that overlap a match."""
    units = scored.units
    return {
        unit
        for pattern in patterns
        for match in pattern.finditer(scored.line)
        for unit in range(
            bisect_right(units, match.start(), key=lambda span: span[1]),
            bisect_left(units, match.end(), key=lambda span: span[0]),
        )
    }
