"""A reader's compressor, which compresses each distinct text once."""

import fcntl
import hashlib
import logging
import sqlite3
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from importlib.metadata import version
from itertools import batched
from pathlib import Path

from tc_fairseq.checkpoints.folder import located
from tc_fairseq.checkpoints.hashes import fingerprint
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.model import Model
from tc_fairseq.inference.replicas import devices_named
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.text.baselines import BASELINES

logger = logging.getLogger(__name__)

TEXTS_AT_ONCE = 1024  # what a killed run loses at most
WRITER_WAIT_SECONDS = 600


class CachedCompressor:
    """The `cache` file outlasts the process. Runs and ranks can share it, as can different compressors and ratios."""

    def __init__(self, compressor: str | Path, config: ReaderConfig, cache: Path | None, device: str | None) -> None:
        self.compressor, self.config, self.cache, self.device = located(compressor), config, cache, device
        self._known: dict[str, str] = {}

    def __call__(self, texts: Iterable[str]) -> dict[str, str]:
        """Each text's compression."""
        lines = {text: clean(text.encode(errors="replace").decode()) for text in dict.fromkeys(texts)}
        new = sorted(set(lines.values()) - self._known.keys(), key=lambda line: (len(line), line))
        pending, done = deque(batched(new, TEXTS_AT_ONCE, strict=False)), 0
        for wait in (False, True):  # first what no other process is at, and then the rest
            for _ in range(len(pending)):
                chunk = pending.popleft()
                try:
                    self._known |= self._through_cache(self.cache, chunk, wait) if self.cache else self._compress(chunk)
                except BlockingIOError:
                    pending.append(chunk)
                else:
                    logger.info("%d of %d texts have their compression", done := done + len(chunk), len(new))
        return {text: self._known[line] for text, line in lines.items()}

    def _through_cache(self, cache: Path, lines: Sequence[str], wait: bool) -> dict[str, str]:
        keys = {line: hashlib.sha256(f"{self._fingerprint}\n{line}".encode()).digest() for line in lines}
        query = "select text from compressions where key = ?"
        cache.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(cache, timeout=WRITER_WAIT_SECONDS)) as table, _claim(cache, keys, wait):
                table.execute("create table if not exists compressions (key blob primary key, text text)")
                found = {line: text for line in lines for (text,) in table.execute(query, [keys[line]]).fetchall()}
                made = self._compress([line for line in lines if line not in found])
                with table:  # the only time that other writers wait
                    rows = [(keys[line], text) for line, text in made.items()]
                    table.executemany("insert or ignore into compressions values (?, ?)", rows)
        except sqlite3.Error as error:
            raise UserError(f"cannot use {cache} as --compression-cache: {error}. Name another file.") from None
        return found | made

    def _compress(self, lines: Sequence[str]) -> dict[str, str]:
        ratio = self.config.compression_ratio
        if self.compressor in BASELINES or not lines:
            return {line: BASELINES[self.compressor](line, ratio) for line in lines}
        beam = None if self._model.spec.config.manner_class.selects_words else self.config.compressor_beam
        return dict(zip(lines, self._model.compress(lines, ratio=ratio, beam=beam), strict=True))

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
        model = self.compressor if self.compressor in BASELINES else fingerprint(Path(self.compressor))
        options = (self.config.compression_ratio, self.config.compressor_beam, self._precision)
        return f"{version('tc-fairseq')} {model} {options}"


@contextmanager
def _claim(cache: Path, keys: dict[str, bytes], wait: bool) -> Iterator[None]:
    """Lock one byte of a file, at a place that stands for these texts. A killed process gives its lock up."""
    place = zlib.crc32(b"".join(keys.values())) >> 1
    with cache.with_name(f".{cache.name}.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB), 1, place)
        yield
