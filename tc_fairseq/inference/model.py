"""A compressor or a translator in use, on plain text: the Python API, and what the commands run."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from pathlib import Path
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.inference.compressor import Compressor
from tc_fairseq.inference.engine import check_count, checked_lines
from tc_fairseq.inference.loading import open_model
from tc_fairseq.inference.translating import check_lengths, translated
from tc_fairseq.networks.spec import TRANSLATION


class Model(Compressor):
    """Every method gives one result for each line that it gets, in order."""

    def __init__(
        self,
        folder: str | Path,
        *,
        precision: str = "auto",
        device: str | None = None,
        pair: str | None = None,
        compile: bool = False,
    ) -> None:
        """`pair`, such as en-de, picks the languages of a Hugging Face translator that knows several.

        `compile` turns the decoder's step into machine code, which is faster on a CPU, most of all for single lines.
        """
        opened = open_model(folder, pair)
        super().__init__(folder, opened, precision=precision, device=device, pair=pair, compile=compile)
        self.compressor = Model(opened.compressor, precision=precision, device=device) if opened.compressor else None

    def translate(self, lines: Iterable[str], **options: Any) -> list[Any]:
        """One translation for each line. It takes the options of `translate_stream`."""
        return self.listed(self.translate_stream(lines, **options))

    def translate_stream(
        self,
        lines: Iterable[str],
        *,
        compressions: Iterable[str] | None = None,
        beam: int | None = None,
        nbest: int | None = None,
        lenpen: float | None = None,
        details: bool = False,
        batch_size: int | None = None,
    ) -> Iterator[Any]:
        """Translate each line: lazily, and in bounded memory.

        A model that reads compressions makes its own, unless `compressions` are given. With `details`, each result is
        a dict of its `text`, its `losses`, and its `nbest` best `hypotheses`.
        """
        self.check_input(lines if isinstance(lines, Sequence) else [])
        for name, count in (("the beam", beam), ("nbest", nbest), ("the batch size", batch_size)):
            check_count(name, count)
        search = replace(self.search, beam=beam or max(self.search.beam, nbest or 1))
        if lenpen is not None:
            search = replace(search, length_penalty=lenpen)
        if nbest and nbest > 1:
            if not details:
                raise UserError("only the details hold further hypotheses. Ask for them too, or leave out nbest.")
            search = replace(search, nbest=nbest, margin=math.inf)  # pruning would leave fewer

        lines, again = tee(checked_lines(lines))
        compressions = self.compressions_for(again, compressions, batch_size=batch_size)
        return self.shown(translated(self, lines, compressions, search, batch_size), details=details)

    def check_input(self, lines: Iterable[str], compressions: Iterable[str] | None = None) -> None:
        """Refuse, before any work, lines that `translate` would stop at."""
        if self.spec.task != TRANSLATION:
            raise UserError(f"{self.folder} is a compressor. Use it with `compress`, or name another model.")
        check_lengths(self, checked_lines(lines), compressions)

    def compressions_for(
        self, lines: Iterable[str], given: Iterable[str] | None = None, *, batch_size: int | None = None
    ) -> Iterable[str] | None:
        """The text that this model reads beside `lines`: that `given`, its own compressor's, or none."""
        if given is not None and not self.spec.config.manner_class.reads_compressions:
            raise UserError(f"{self.folder} reads no compressions. Leave them out, or use a bef, bdf or bbf model.")
        if not self.spec.config.reads_compressions:
            return None
        if given is not None:
            return checked_lines(given, "compression")
        if self.compressor is None:
            raise UserError(f"{self.folder} has no compressor. Give --compressions, or export it with --compressor.")
        return self.compressor.compress_stream(lines, ratio=self.settings.ratio, batch_size=batch_size)
