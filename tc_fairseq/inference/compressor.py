"""`compress`, as the Python API has it for every model that can."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.inference.engine import Engine, check_count, checked_lines
from tc_fairseq.inference.fertility import scored_lines
from tc_fairseq.inference.selecting import selected
from tc_fairseq.inference.writing import written
from tc_fairseq.metrics.copying import Tally
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION
from tc_fairseq.text.length import check_ratio


class Compressor(Engine):
    @cached_property
    def tally(self) -> Tally:
        """Of all that it has compressed."""
        return Tally()

    def compress(self, lines: Iterable[str], **options: Any) -> list[Any]:
        """One compression for each line, in order. It takes the options of `compress_stream`."""
        return self.listed(self.compress_stream(lines, **options))

    def compress_stream(
        self,
        lines: Iterable[str],
        *,
        ratio: float | None = None,
        words: int | None = None,
        beam: int | None = None,
        kept_words: bool | None = None,
        fill: bool | None = None,
        keep: Iterable[str] = (),
        details: bool = False,
        batch_size: int | None = None,
    ) -> Iterator[Any]:
        """Compress each line to at most `ratio` of its length, or to `words` words: lazily, and in bounded memory.

        A compressor that selects words may `fill` that budget, and must `keep` the given texts where they occur.
        With `details`, each result is a dict of its `text`, its `losses`, and the offsets and scores of what is `kept`.
        """
        lines, selects = checked_lines(lines), self.spec.config.manner_class.selects_words
        keep = list(checked_lines([keep] if isinstance(keep, str) else keep, "text to keep"))
        for name, count in (("the number of words", words), ("the beam", beam), ("the batch size", batch_size)):
            check_count(name, count)
        if self.spec.task == TRANSLATION:
            raise UserError(f"{self.folder} is a translator. Use it with `translate`, or name another model.")
        if self.spec.task != COMPRESSION and not selects:
            raise UserError(f"{self.folder} keeps no words. Name a reader with --manner itc.")
        if words and ratio is not None:
            raise UserError("a ratio and a number of words are both budgets. Give one of them.")
        if selects and beam not in (None, 1):
            raise UserError(f"{self.folder} compresses in one pass, with no search. Leave out the beam.")
        if not all(map(str.strip, keep)):
            raise UserError("a text to keep is empty. Give a word or a phrase.")
        kept_words = self.settings.kept_words if kept_words is None else kept_words
        only_selects = kept_words or fill is not None or bool(keep)
        if only_selects and not selects:
            raise UserError(
                f"{self.folder} writes its compressions: only an itc_compressor or a token classifier has kept words. "
                "Leave out --kept-words, --keep and --fill."
            )

        ratio = check_ratio(self.settings.ratio if ratio is None else ratio)
        if selects and (only_selects or words or self.spec.task != COMPRESSION):
            scored = scored_lines(self, lines, batch_size)
            results = selected(self, scored, self.tally, ratio=ratio, words=words, fill=fill, keep=keep)
        else:
            search = replace(self.search, beam=beam or self.search.beam)
            results = written(self, lines, search, self.tally, ratio=ratio, words=words, batch_size=batch_size)
        return self.shown(results, details=details)
