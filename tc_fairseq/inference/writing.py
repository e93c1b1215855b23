"""Compression by a model that writes its output: ETC, and ITC through its text predictor."""

from collections.abc import Iterable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import torch

from tc_fairseq.files.lines import clean
from tc_fairseq.inference.engine import Chunk, Engine
from tc_fairseq.metrics.copying import Tally
from tc_fairseq.networks import generation
from tc_fairseq.networks.itc_compressor import ItcCompressor
from tc_fairseq.nn.batches import padded
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.chunks import chunk_ends
from tc_fairseq.text.length import budget, ratio_for
from tc_fairseq.text.results import Result, losses_of
from tc_fairseq.text.sentences import sentence_ends, split_outside_quotations
from tc_fairseq.text.units import excerpt, joined, split_words, units_of, word_spans
from tc_fairseq.text.vocabulary import UNK


def written(
    engine: Engine,
    lines: Iterable[str],
    search: SearchOptions,
    tally: Tally,
    *,
    ratio: float,
    words: int | None,
    batch_size: int | None,
) -> Iterator[Result]:
    def work(network: Any, device: torch.device, batch: list[Chunk]) -> list[Hypothesis]:
        source, spellings = padded([chunk.tokens for chunk in batch]).to(device), [chunk.pieces for chunk in batch]
        if isinstance(network, ItcCompressor):
            found = network.compress(source, ratio, spellings=spellings)
        else:
            ratios = [chunk.ratio for chunk in batch]
            found = generation.compress([network], source, ratios, search, spellings=spellings)
        return [best for best, *_ in found]

    def planned(line: str) -> tuple[tuple[str, list[Chunk]], list[Chunk]]:
        chunks = _chunks(engine, line, ratio_for(words, len(split_words(line))) if words else ratio)
        return (line, chunks), chunks

    for (line, chunks), found in engine.run(work, map(planned, map(clean, lines)), batch_size):
        text = joined([engine.text_of(best.pieces or ()) for best in found])
        if words:
            text = _at_most(words, text, paragraphs=engine.paragraphs)
            over = len(split_words(text)) > words
        else:
            over = sum(len(best.tokens) for best in found) > budget(sum(len(each.tokens) for each in chunks), ratio)
        tally.add(line, text, capped=any(best.capped for best in found))
        yield Result(text, losses_of(unknown=any(UNK in chunk.tokens for chunk in chunks), over_budget=over))


def _chunks(engine: Engine, line: str, ratio: float) -> list[Chunk]:
    """A sentence at a time or the whole line; and of either, no more than the model reads."""
    vocabulary, longest, chunks = engine.spec.source, engine.spec.config.max_source_positions - 1, []
    for text in (split_outside_quotations(line) if engine.splits_sentences else []) or [line]:
        pieces = engine.segment(text)
        tokens, cuts = vocabulary.encode(pieces), []
        if len(tokens) > longest:
            cuts = [vocabulary.sentence_ends(tokens), list(accumulate(map(len, vocabulary.marking.words(pieces))))]
        for start, end in pairwise([0, *chunk_ends(len(tokens), longest, *cuts)]):
            first = vocabulary.line_of([tokens[start : start + 1]])[0] if start else tokens[:1]
            chunks.append(Chunk([*first, *tokens[start + 1 : end]], pieces[start:end], ratio=ratio))
    return chunks


def _at_most(words: int, text: str, *, paragraphs: bool) -> str:
    """The search counts subwords, so its output may still have a few words too many."""
    spans = word_spans(text)
    ends = sentence_ends(split_words(text)) if paragraphs else [end for _, end in units_of(split_words(text))]
    if len(spans) <= words or not ends:
        return text
    return excerpt(text, spans[: max((end for end in ends if end <= words), default=ends[0])])
