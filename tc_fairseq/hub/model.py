"""A model folder in use, on plain text: the Python API, and what the commands run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import compress, tee, zip_longest
from pathlib import Path
from typing import NamedTuple

from torch import Tensor

from tc_fairseq.backbone import generation
from tc_fairseq.backbone.batches import padded
from tc_fairseq.backbone.blueprint import COMPRESSION, TRANSLATION, Network
from tc_fairseq.backbone.seq2seq import Seq2Seq
from tc_fairseq.errors import UserError
from tc_fairseq.hub.checkpoint import Checkpoint
from tc_fairseq.hub.folder import COMPRESSOR_FOLDER, Settings
from tc_fairseq.hub.replicas import Replicas, devices_named
from tc_fairseq.hub.streaming import in_batches
from tc_fairseq.nn.allocator import tune_memory
from tc_fairseq.search.options import SearchOptions, describe_decoding, margin_for
from tc_fairseq.text.length import check_ratio
from tc_fairseq.text.lines import clean

BATCH_SIZE = {"cpu": 192, "cuda": 512}
TOKENS_PER_LINE = 16  # a batch of longer lines holds fewer of them


class _Line(NamedTuple):
    pieces: list[str]
    tokens: list[int]
    compression: list[int] | None = None


_Work = Callable[[Network, Tensor, list[_Line]], list[str]]  # given a batch, as a padded source and as lines


class Model:
    """A compressor or a translator. Every method gives one line for each line that it gets, in order."""

    def __init__(self, folder: str | Path, *, precision: str = "auto", device: str | None = None) -> None:
        tune_memory()
        self.folder, self.settings = Path(folder), Settings.read(Path(folder))
        devices, checkpoint = devices_named(device), Checkpoint(folder)
        self.blueprint, network = checkpoint.blueprint(), checkpoint.network()
        network.encoder.ratio = check_ratio(self.settings.ratio)
        self._replicas = Replicas(network, devices, precision)
        self.precision, self.batch_size = self._replicas.precision, BATCH_SIZE[devices[0].type]
        self.description = ", ".join([*map(str, devices), describe_decoding(self.precision)])
        self.subwords = self.settings.read_subwords(self.folder)
        self.search = SearchOptions(
            beam=self.settings.beam,
            length_penalty=self.settings.length_penalty,
            alpha=self.settings.length_penalty,
            max_length_a=2.0,
            max_length_b=50,
            margin=margin_for(self.precision),
        )
        self.compressor = None
        if (self.folder / COMPRESSOR_FOLDER).exists():
            self.compressor = Model(self.folder / COMPRESSOR_FOLDER, precision=precision, device=device)

    def compress(
        self,
        lines: Iterable[str],
        *,
        ratio: float | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
        kept_words: bool = False,
    ) -> list[str]:
        """Compress each line to at most `ratio` of its subwords. With `kept_words`, ITC only selects words."""
        return list(self.compress_stream(lines, ratio=ratio, beam=beam, batch_size=batch_size, kept_words=kept_words))

    def translate(
        self,
        lines: Iterable[str],
        *,
        compressions: Iterable[str] | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
    ) -> list[str]:
        """Translate each line. A model that reads compressions makes its own, unless `compressions` are given."""
        return list(self.translate_stream(lines, compressions=compressions, beam=beam, batch_size=batch_size))

    def compress_stream(
        self,
        lines: Iterable[str],
        *,
        ratio: float | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
        kept_words: bool = False,
    ) -> Iterator[str]:
        """`compress`, lazily and in bounded memory."""
        self._require(COMPRESSION)
        share = check_ratio(self.settings.ratio if ratio is None else ratio)
        options = self._search(beam)
        if kept_words and self.blueprint.config.manner != "itc":
            raise UserError(f"{self.folder} writes its compressions: only an itc_compressor has kept words.")

        def work(network: Network, source: Tensor, batch: list[_Line]) -> list[str]:
            if isinstance(network, Seq2Seq):
                found = generation.compress([network], source, share, options)
            elif not kept_words:
                found = network.compress(source, share)
            else:  # from the pieces, since a word that the dictionary lacks has no id
                join, masks = self.blueprint.source.marking.join, network.select(source, share)[2].tolist()
                return [join(list(compress(line.pieces, mask))) for line, mask in zip(batch, masks, strict=True)]
            return [self.blueprint.target.decode(best[0].tokens) for best in found]

        return self._run(work, self._read(lines), batch_size)

    def translate_stream(
        self,
        lines: Iterable[str],
        *,
        compressions: Iterable[str] | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
    ) -> Iterator[str]:
        """`translate`, lazily and in bounded memory."""
        self._require(TRANSLATION)
        options = self._search(beam)

        def work(network: Network, source: Tensor, batch: list[_Line]) -> list[str]:
            assert isinstance(network, Seq2Seq)
            given = [line.compression for line in batch if line.compression is not None]
            found = generation.translate([network], source, options, padded(given).to(source.device) if given else None)
            return [self.blueprint.target.decode(best[0].tokens) for best in found]

        if self.blueprint.config.manner != "etc_pipeline" and compressions is not None:
            raise UserError(f"{self.folder} reads no compressions. Leave them out, or use a bef, bdf or bbf model.")
        if self.blueprint.config.manner != "etc_pipeline" or self.settings.ratio == 0:
            return self._run(work, self._read(lines), batch_size)
        if compressions is None:
            if self.compressor is None:
                raise UserError(
                    f"{self.folder} has no compressor. Give --compressions, or export it with --compressor."
                )
            lines, again = tee(_checked(lines))
            compressions = self.compressor.compress_stream(again, ratio=self.settings.ratio, batch_size=batch_size)
        return self._run(work, _paired(self._read(lines), self._read(compressions, "compression")), batch_size)

    def segment(self, line: str) -> list[str]:
        """The subwords that the model reads a line as."""
        return self.subwords.encode(line) if self.subwords else clean(line).split()

    def _require(self, task: str) -> None:
        if self.settings.task != task:
            kind, verb = ("compressor", "compress") if task == TRANSLATION else ("translator", "translate")
            raise UserError(f"{self.folder} is a {kind}. Use it with `{verb}`, or name another model.")

    def _search(self, beam: int | None) -> SearchOptions:
        return self.search if beam is None else replace(self.search, beam=beam)

    def _read(self, lines: Iterable[str], name: str = "line") -> Iterator[_Line]:
        longest = self.blueprint.config.max_source_positions - 1
        for number, line in enumerate(_checked(lines), 1):
            pieces = self.segment(line)
            if len(pieces) > longest:
                raise UserError(
                    f"{name} {number:,} has {len(pieces):,} subwords, but {self.folder} reads at most {longest:,}. "
                    "Split it into sentences."
                )
            yield _Line(pieces, self.blueprint.source.encode(pieces))

    def _run(self, work: _Work, lines: Iterable[_Line], batch_size: int | None) -> Iterator[str]:
        size = self.batch_size if batch_size is None else batch_size
        if size < 1:
            raise UserError(f"the batch size must be 1 or more, but is {size}.")

        def on_a_replica(batch: list[_Line]) -> list[str]:
            with self._replicas.borrowed() as (network, device):
                return work(network, padded([line.tokens for line in batch]).to(device), batch)

        return in_batches(
            on_a_replica,
            lines,
            length=lambda line: len(line.tokens),
            batch_size=size,
            batch_tokens=max(size, self.batch_size) * TOKENS_PER_LINE,
            workers=self._replicas.count,
        )


def _checked(lines: Iterable[str]) -> Iterable[str]:
    if isinstance(lines, str):
        raise UserError("expected a list of lines, but got one string. Put it in a list.")
    return lines


def _paired(lines: Iterable[_Line], compressions: Iterable[_Line]) -> Iterator[_Line]:
    for count, (line, compression) in enumerate(zip_longest(lines, compressions)):
        if line is None or compression is None:
            shorter, longer = ("input ends", "compressions go") if line is None else ("compressions end", "input goes")
            raise UserError(f"the {shorter} after {count:,} lines, but the {longer} on. Compress this very input.")
        yield line._replace(compression=compression.tokens)
