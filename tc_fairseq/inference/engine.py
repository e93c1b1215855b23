"""A model loaded on its devices, and how chunks of text are run through it."""

import logging
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import torch

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.hashes import fingerprint
from tc_fairseq.checkpoints.settings import Seq2SeqSettings
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.replicas import Replicas, devices_named
from tc_fairseq.inference.streaming import in_batches
from tc_fairseq.search.options import SearchOptions, describe_decoding, margin_for
from tc_fairseq.text import moses
from tc_fairseq.text.length import check_ratio
from tc_fairseq.text.results import Losses, Result

logger = logging.getLogger(__name__)

BATCH_SIZE = {"cpu": 192, "cuda": 512}
TOKENS_PER_CHUNK = 16  # a batch of longer chunks holds fewer of them,
LEAST_CHUNKS = 4  # but not so few that each step only waits for the weights to be read


class Chunk(NamedTuple):
    """What a network reads at once: a line, a sentence of it, or a window on it."""

    tokens: list[int]
    pieces: Sequence[str] = ()
    compression: list[int] | None = None  # for a translator that reads one
    ratio: float = 1.0  # for a compressor that writes


class Engine:
    def __init__(self, folder: str | Path, opened: ModelFolder, **options: Any) -> None:
        """`options` are the keywords that it was loaded with, among them `precision` and `device`."""
        self.folder, self.subwords = Path(folder), opened.subwords
        self.settings: Any = opened.settings
        self.spec: Any = opened.model.spec
        self._loaded_with = self.folder.resolve() if self.folder.exists() else folder, options

        devices, ratio = devices_named(options["device"]), check_ratio(self.settings.ratio)
        if (compiled := options.get("compile", False)) and devices != [torch.device("cpu")]:
            raise UserError("--compile is for a CPU. A GPU replays its steps as CUDA graphs without it. Leave it out.")
        if compiled and self.spec.is_compressor and self.spec.config.manner_class.selects_words:
            raise UserError(f"{folder} compresses in one pass, with no step to compile. Leave out --compile.")
        self.replicas = Replicas(opened.model, devices, options["precision"], ratio, compiled=compiled)
        self.spec.config.compression_ratio = ratio
        self.precision, self.device_type = self.replicas.precision, devices[0].type
        self.description = ", ".join([*map(str, devices), self.precision])
        if isinstance(self.settings, Seq2SeqSettings):
            self.description = ", ".join([*map(str, devices), describe_decoding(self.precision)])
            search: dict[str, Any] = {"margin": margin_for(self.precision), "max_length_a": 2.0, "max_length_b": 50}
            search |= {**self.settings.search, "beam": self.settings.beam}
            search |= dict.fromkeys(("length_penalty", "alpha"), self.settings.length_penalty)
            self.search = SearchOptions(**search)
        self.lines_done = 0  # for reports of progress
        self.losses = Losses()  # of the latest call

    def __getstate__(self) -> dict[str, Any]:
        """A pickle names the model, which is loaded again. With the fingerprint, caches see when its files change."""
        source, options = self._loaded_with
        changed = {name: vars(self)[name] for name in ("search", "threshold") if name in vars(self)}
        files = fingerprint(source) if isinstance(source, Path) and source.exists() else None
        return {"source": source, "options": options, "fingerprint": files, "changed": changed}

    def __setstate__(self, state: dict[str, Any]) -> None:
        type(self).__init__(self, state["source"], **state["options"])
        vars(self).update(state["changed"])

    @property
    def paragraphs(self) -> bool:
        return bool(getattr(self.spec.config, "paragraphs", False))

    @property
    def splits_sentences(self) -> bool:
        """A model that has only seen single sentences would drop all but one of several."""
        return not self.paragraphs if self.settings.split_sentences is None else self.settings.split_sentences

    def segment(self, line: str) -> list[str]:
        """The subwords that the model reads a line as."""
        if self.settings.moses:
            line = moses.tokenise(clean(line), self.settings.moses[0], normalise=self.settings.normalise)
        return self.subwords.encode(line) if self.subwords else clean(line).split()

    def text_of(self, pieces: Sequence[str]) -> str:
        text = self.spec.target.marking.join(pieces)
        return moses.detokenise(text, self.settings.moses[1]) if self.settings.moses else text

    def run[Line, Output](
        self,
        work: Callable[[Any, torch.device, list[Chunk]], Sequence[Output]],
        lines: Iterable[tuple[Line, Sequence[Chunk]]],
        batch_size: int | None,
        *,
        batch_tokens: int | None = None,
    ) -> Iterator[tuple[Line, list[Output]]]:
        """Give `work` a network and batches of chunks. Yield each line, which has a chunk or more, with its outputs."""
        default = BATCH_SIZE[self.device_type]
        waiting: deque[tuple[Line, int]] = deque()

        def chunks() -> Iterator[tuple[Chunk, bool]]:
            for line, parts in lines:
                waiting.append((line, len(parts)))
                yield from ((chunk, number == len(parts)) for number, chunk in enumerate(parts, 1))

        def on_a_replica(batch: list[tuple[Chunk, bool]]) -> Sequence[Output]:
            with self.replicas.borrowed() as (network, device):
                outputs = work(network, device, [chunk for chunk, _ in batch])
            self.lines_done += sum(ends_line for _, ends_line in batch)
            return outputs

        outputs = in_batches(
            on_a_replica,
            chunks(),
            length=lambda item: len(item[0].tokens),
            batch_size=batch_size or default,
            batch_tokens=batch_tokens or max(batch_size or 0, default) * TOKENS_PER_CHUNK,
            least=1 if batch_tokens else LEAST_CHUNKS,  # a model that runs no steps names its own batch
            workers=self.replicas.count,
        )
        for first in outputs:
            line, count = waiting.popleft()
            yield line, [first, *islice(outputs, count - 1)]

    def shown(self, results: Iterable[Result], *, details: bool) -> Iterator[Any]:
        """Results as the API gives them, with their losses noted."""
        self.losses = Losses()
        return (result.details() if details else result.text for result in self.losses.noting(results))

    def listed(self, outputs: Iterable[Any]) -> list[Any]:
        """All outputs, after which the user is told of any loss."""
        found = list(outputs)
        if self.losses:
            logger.warning("%s: %s", self.folder, "; ".join(self.losses.summary()))
        return found


def checked_lines(lines: Iterable[str], name: str = "line") -> Iterator[str]:
    if isinstance(lines, str | bytes):
        raise UserError(f"expected a list of {name}s, but got one string. Put it in a list.")
    if isinstance(lines, Mapping | set | frozenset) or hasattr(lines, "columns") or not isinstance(lines, Iterable):
        raise UserError(f"expected a list of {name}s, but got a {type(lines).__name__}. Give one column of its texts.")
    return (_checked_line(line, f"{name} {number:,}") for number, line in enumerate(lines, 1))


def check_count(name: str, value: int | None) -> None:
    if value is not None and (not isinstance(value, int) or value < 1):
        raise UserError(f"{name} must be a whole number from 1 up, but is {value!r}.")


def _checked_line(line: object, where: str) -> str:
    if not isinstance(line, str):
        raise UserError(f"{where} is {line!r:.40}, which is no text. Give a string, or an empty one.")
    if not line.isascii() and re.search("[\ud800-\udfff]", line):
        raise UserError(f"{where} holds half a character, a lone surrogate. Decode its bytes as UTF-8.")
    return line
