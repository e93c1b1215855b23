"""A reader's compressor, which compresses each distinct text once."""

import hashlib
import logging
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from functools import cached_property
from pathlib import Path

import pooch

from tc_fairseq.checkpoints.checkpoint import WEIGHTS_FILE
from tc_fairseq.checkpoints.folder import located
from tc_fairseq.checkpoints.settings import SETTINGS_FILE
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.model import Model
from tc_fairseq.inference.replicas import devices_named
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.text.baselines import BASELINES

logger = logging.getLogger(__name__)

TEXTS_AT_ONCE = 1024  # what a killed run loses at most
LONGEST_WAIT_SECONDS = 7 * 24 * 3600  # for another process that is filling the same cache


class CachedCompressor:
    """The `cache` file outlasts the process. Runs and ranks can share it, as can different compressors and ratios."""

    def __init__(self, compressor: str | Path, config: ReaderConfig, cache: Path | None, device: str | None) -> None:
        self.compressor, self.config, self.cache, self.device = located(compressor), config, cache, device
        self._known: dict[str, str] = {}

    def __call__(self, texts: Iterable[str]) -> dict[str, str]:
        """Each text's compression."""
        lines = {text: clean(text.encode(errors="replace").decode()) for text in dict.fromkeys(texts)}
        new = sorted(set(lines.values()) - self._known.keys(), key=lambda line: (len(line), line))
        for start in range(0, len(new), TEXTS_AT_ONCE):
            chunk = new[start : start + TEXTS_AT_ONCE]
            self._known |= self._through_cache(self.cache, chunk) if self.cache else self._compress(chunk)
            logger.info("%d of %d texts have their compression", start + len(chunk), len(new))
        return {text: self._known[line] for text, line in lines.items()}

    def _through_cache(self, cache: Path, lines: list[str]) -> dict[str, str]:
        keys = {line: hashlib.sha256(f"{self._fingerprint}\n{line}".encode()).digest() for line in lines}
        cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(cache, timeout=LONGEST_WAIT_SECONDS)) as table, table:
                table.execute("begin immediate")  # others wait, and then find the work done
                table.execute("create table if not exists compressions (key blob primary key, text text)")
                query = "select text from compressions where key = ?"
                found = {line: text for line in lines for (text,) in table.execute(query, [keys[line]])}
                made = self._compress([line for line in lines if line not in found])
                table.executemany("insert into compressions values (?, ?)", [(keys[k], v) for k, v in made.items()])
        except sqlite3.Error as error:
            raise UserError(f"cannot use {cache} as --compression-cache: {error}. Name another file.") from None
        return found | made

    def _compress(self, lines: list[str]) -> dict[str, str]:
        ratio = self.config.compression_ratio
        if self.compressor in BASELINES or not lines:
            return {line: BASELINES[self.compressor](line, ratio) for line in lines}
        return dict(zip(lines, self._model.compress(lines, ratio=ratio, beam=self.config.compressor_beam), strict=True))

    @cached_property
    def _precision(self) -> str:
        """A model folder moves between CPUs and GPUs, and each lacks one format."""
        lacking = "float16" if devices_named(self.device)[0].type == "cpu" else "int8"
        return "auto" if self.config.compressor_precision == lacking else self.config.compressor_precision

    @cached_property
    def _model(self) -> Model:
        return Model(self.compressor, precision=self._precision, device=self.device)

    @cached_property
    def _fingerprint(self) -> str:
        files = [Path(self.compressor, name) for name in (WEIGHTS_FILE, SETTINGS_FILE)]
        model = self.compressor if self.compressor in BASELINES else [pooch.file_hash(str(file)) for file in files]
        return f"{model} {self.config.compression_ratio} {self.config.compressor_beam} {self._precision}"
