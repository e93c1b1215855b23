"""A model folder in use, on plain text: the Python API, and what the commands run."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise, tee, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from torch import Tensor

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.loading import open_model
from tc_fairseq.inference.replicas import Replicas, devices_named
from tc_fairseq.inference.streaming import in_batches
from tc_fairseq.metrics.copying import Tally
from tc_fairseq.networks import generation
from tc_fairseq.networks.network import Network
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.options import SearchOptions, describe_decoding, margin_for
from tc_fairseq.text import moses
from tc_fairseq.text.chunks import chunk_ends
from tc_fairseq.text.length import check_ratio

BATCH_SIZE = {"cpu": 192, "cuda": 512}
TOKENS_PER_LINE = 16  # a batch of longer lines holds fewer of them,
LEAST_LINES = 4  # but not so few that each step only waits for the weights to be read


class _Line(NamedTuple):
    pieces: list[str]
    tokens: list[int]
    compression: list[int] | None = None
    ends_line: bool = True  # false for all chunks of a long line but the last


_Work = Callable[[Network, Tensor, list[_Line]], list[str]]  # given a batch, as a padded source and as lines


class Model:
    """A compressor or a translator. Every method gives one line for each line that it gets, in order."""

    def __init__(self, folder: str | Path, *, precision: str = "auto", device: str | None = None) -> None:
        self.folder, devices = Path(folder), devices_named(device)
        opened = open_model(folder)
        self.settings, self.spec, self.subwords = opened.settings, opened.model.spec, opened.subwords
        network = opened.model.network()
        network.encoder.ratio = check_ratio(self.settings.ratio)
        self.replicas = Replicas(network, devices, precision)
        self.precision, self.batch_size = self.replicas.precision, BATCH_SIZE[devices[0].type]
        self.description = ", ".join([*map(str, devices), describe_decoding(self.precision)])
        self.search = SearchOptions(
            beam=self.settings.beam,
            length_penalty=self.settings.length_penalty,
            alpha=self.settings.length_penalty,
            margin=margin_for(self.precision),
            **{"max_length_a": 2.0, "max_length_b": 50, **self.settings.search},
        )
        self.lines_done = 0  # for reports of progress
        self.tally = Tally()  # of all that it has compressed
        self.compressor = Model(opened.compressor, precision=precision, device=device) if opened.compressor else None

    def compress(
        self,
        lines: Iterable[str],
        *,
        ratio: float | None = None,
        beam: int | None = None,
        batch_size: int | None = None,
        kept_words: bool = False,
    ) -> list[str]:
        """Compress each line to at most `ratio` of its subwords. With `kept_words`, ITC only selects words.

        A line that is longer than the model reads is compressed in chunks of whole sentences.
        """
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
        if kept_words and not self.spec.config.manner_class.selects_words:
            raise UserError(f"{self.folder} writes its compressions: only an itc_compressor has kept words.")

        def work(network: Any, source: Tensor, batch: list[_Line]) -> list[str]:
            if isinstance(network, Seq2Seq):
                found = generation.compress([network], source, share, options)
            else:
                found = network.compress(source, share, kept_words=kept_words)
            vocabulary, written = self.spec.target, []
            for line, (best, *_) in zip(batch, found, strict=True):
                # Kept words come from the pieces, since a word that the dictionary lacks has no id.
                pieces = [line.pieces[place] for place in best.places or ()]
                written.append(vocabulary.marking.join(pieces) if pieces else vocabulary.decode(best.tokens))
                self.tally.add(vocabulary.marking.join(line.pieces), written[-1], capped=best.capped)
            return written

        chunks, again = tee(self._chunks(lines))
        return _joined(self._run(work, chunks, batch_size), again)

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
            return [
                self.spec.without_unknown(self.spec.target.decode(best[0].tokens), line.pieces)
                for best, line in zip(found, batch, strict=True)
            ]

        lines, again = tee(_checked(lines))
        compressions = self.compressions_for(again, compressions, batch_size=batch_size)
        read = self._read(lines)
        return self._run(
            work, read if compressions is None else _paired(read, self._read(compressions, "compression")), batch_size
        )

    def compressions_for(
        self, lines: Iterable[str], given: Iterable[str] | None = None, *, batch_size: int | None = None
    ) -> Iterable[str] | None:
        """The text that this model reads beside `lines`: that `given`, its own compressor's, or none."""
        if not self.spec.config.manner_class.reads_compressions and given is not None:
            raise UserError(f"{self.folder} reads no compressions. Leave them out, or use a bef, bdf or bbf model.")
        if not self.spec.config.manner_class.reads_compressions or self.settings.ratio == 0:
            return None
        if given is not None:
            return given
        if self.compressor is None:
            raise UserError(f"{self.folder} has no compressor. Give --compressions, or export it with --compressor.")
        return self.compressor.compress_stream(lines, ratio=self.settings.ratio, batch_size=batch_size)

    def segment(self, line: str) -> list[str]:
        """The subwords that the model reads a line as."""
        if self.settings.moses:
            line = moses.tokenise(clean(line), self.settings.moses[0])
        return self.subwords.encode(line) if self.subwords else clean(line).split()

    def _require(self, task: str) -> None:
        if self.settings.task != task:
            kind, verb = ("compressor", "compress") if task == TRANSLATION else ("translator", "translate")
            raise UserError(f"{self.folder} is a {kind}. Use it with `{verb}`, or name another model.")

    def _search(self, beam: int | None) -> SearchOptions:
        return self.search if beam is None else replace(self.search, beam=beam)

    def _read(self, lines: Iterable[str], name: str = "line") -> Iterator[_Line]:
        longest = self.spec.config.max_source_positions - 1
        for number, line in enumerate(_checked(lines), 1):
            pieces = self.segment(line)
            if len(pieces) > longest:
                raise UserError(
                    f"{name} {number:,} has {len(pieces):,} subwords, but {self.folder} reads at most {longest:,}. "
                    "Split it into sentences."
                )
            yield _Line(pieces, self.spec.source.encode(pieces))

    def _chunks(self, lines: Iterable[str]) -> Iterator[_Line]:
        vocabulary = self.spec.source
        for line in _checked(lines):
            pieces = self.segment(line)
            tokens = vocabulary.encode(pieces)
            for start, end in pairwise([0, *chunk_ends(tokens, vocabulary, self.spec.config.max_source_positions - 1)]):
                chunk = tokens[start:end]
                if start:
                    chunk[:1] = vocabulary.line_of([chunk[:1]])[0]
                yield _Line(pieces[start:end], chunk, ends_line=end == len(tokens))

    def _run(self, work: _Work, lines: Iterable[_Line], batch_size: int | None) -> Iterator[str]:
        size = self.batch_size if batch_size is None else batch_size
        if size < 1:
            raise UserError(f"the batch size must be 1 or more, but is {size}.")

        def on_a_replica(batch: list[_Line]) -> list[str]:
            with self.replicas.borrowed() as (network, device):
                written = work(network, padded([line.tokens for line in batch]).to(device), batch)
            done = sum(line.ends_line for line in batch)
            self.lines_done += done
            return (
                [moses.detokenise(text, self.settings.moses[1]) for text in written] if self.settings.moses else written
            )

        return in_batches(
            on_a_replica,
            lines,
            length=lambda line: len(line.tokens),
            batch_size=size,
            batch_tokens=max(size, self.batch_size) * TOKENS_PER_LINE,
            least=LEAST_LINES,
            workers=self.replicas.count,
        )


def _checked(lines: Iterable[str]) -> Iterable[str]:
    if isinstance(lines, str):
        raise UserError("expected a list of lines, but got one string. Put it in a list.")
    return lines


def _joined(texts: Iterable[str], chunks: Iterable[_Line]) -> Iterator[str]:
    parts: list[str] = []
    for text, chunk in zip(texts, chunks, strict=True):
        parts.append(text)
        if chunk.ends_line:
            yield " ".join(filter(None, parts))
            parts = []


def _paired(lines: Iterable[_Line], compressions: Iterable[_Line]) -> Iterator[_Line]:
    for count, (line, compression) in enumerate(zip_longest(lines, compressions)):
        if line is None or compression is None:
            shorter, longer = ("input ends", "compressions go") if line is None else ("compressions end", "input goes")
            raise UserError(f"the {shorter} after {count:,} lines, but the {longer} on. Compress this very input.")
        yield line._replace(compression=compression.tokens)
