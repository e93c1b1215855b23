"""Translation of plain text."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import count, repeat, zip_longest
from statistics import fmean
from typing import Any

import torch

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.engine import Chunk, Engine
from tc_fairseq.networks import generation
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.alignment import split_like
from tc_fairseq.text.results import Result, losses_of
from tc_fairseq.text.sentences import split_sentences
from tc_fairseq.text.units import joined
from tc_fairseq.text.vocabulary import EOS, UNK

MOST_SUBWORDS_A_BYTE = 8  # Moses spells one quotation mark with six letters and a space


def translated(
    engine: Engine,
    lines: Iterable[str],
    compressions: Iterable[str] | None,
    search: SearchOptions,
    batch_size: int | None,
) -> Iterator[Result]:
    def work(network: Any, device: torch.device, batch: list[Chunk]) -> list[list[Hypothesis]]:
        source = padded([chunk.tokens for chunk in batch]).to(device)
        given = [chunk.compression for chunk in batch if chunk.compression is not None]
        return generation.translate([network], source, search, padded(given).to(device) if given else None)

    planned = (_chunks(engine, *each) for each in _numbered(lines, compressions))
    for chunks, found in engine.run(work, ((chunks, chunks) for chunks in planned), batch_size):
        hypotheses = []
        for rank in range(max(map(len, found))):
            parts = [best[min(rank, len(best) - 1)] for best in found]
            text = joined([_text(engine, part, chunk) for part, chunk in zip(parts, chunks, strict=True)])
            hypotheses.append({"text": text, "score": fmean(part.score for part in parts)})
        is_cut = any(best[0].following != EOS for chunk, best in zip(chunks, found, strict=True) if chunk.tokens)
        losses = losses_of(unknown=any(UNK in chunk.tokens for chunk in chunks), cut=is_cut)
        yield Result(str(hypotheses[0]["text"]), losses, hypotheses=hypotheses)


def _text(engine: Engine, translation: Hypothesis, source: Chunk) -> str:
    return engine.spec.without_unknown(engine.text_of(engine.spec.target.pieces(translation.tokens)), source.pieces)


def check_lengths(engine: Engine, lines: Iterable[str], compressions: Iterable[str] | None = None) -> None:
    """Refuse now what would be refused hours into the work. Only the lines that could be too long are segmented."""
    for number, line, compression in _numbered(lines, compressions):
        size = max(len(line.encode()), len((compression or "").encode()))
        if size * (MOST_SUBWORDS_A_BYTE if engine.settings.moses else 2) >= _longest(engine):
            _chunks(engine, number, line, compression)


def _numbered(lines: Iterable[str], compressions: Iterable[str] | None) -> Iterator[tuple[int, str, str | None]]:
    if compressions is None:
        yield from zip(count(1), lines, repeat(None))
        return
    for done, (line, compression) in enumerate(zip_longest(lines, compressions)):
        if line is None or compression is None:
            shorter, longer = ("input ends", "compressions go") if line is None else ("compressions end", "input goes")
            raise UserError(f"the {shorter} after {done:,} lines, but the {longer} on. Compress this very input.")
        yield done + 1, line, compression


def _chunks(engine: Engine, number: int, line: str, compression: str | None) -> list[Chunk]:
    """The whole line, unless the model was trained on single sentences or the line is too long for it."""
    line = clean(line)
    if not engine.splits_sentences and _fits(engine, whole := _encoded(engine, [line], compression)):
        return whole
    if not _fits(engine, chunks := _encoded(engine, split_sentences(line) or [line], compression)):
        what = "a sentence" if max(len(chunk.tokens) for chunk in chunks) > _longest(engine) else "a compression"
        raise UserError(
            f"line {number:,} has {what} of {max(map(_size, chunks)):,} subwords, but {engine.folder} reads at most "
            f"{_longest(engine):,}. Split it."
        )
    return chunks


def _encoded(engine: Engine, sentences: Sequence[str], compression: str | None) -> list[Chunk]:
    encode, sources = engine.spec.source.encode, list(map(engine.segment, sentences))
    if compression is None:
        return [Chunk(encode(pieces), pieces) for pieces in sources]
    parts = map(engine.segment, split_like(sentences, compression))
    return [Chunk(encode(pieces), pieces, encode(part)) for pieces, part in zip(sources, parts, strict=True)]


def _fits(engine: Engine, chunks: Sequence[Chunk]) -> bool:
    return max(map(_size, chunks)) <= _longest(engine)


def _size(chunk: Chunk) -> int:
    return max(len(chunk.tokens), len(chunk.compression or ()))


def _longest(engine: Engine) -> int:
    return engine.spec.config.max_source_positions - 1
