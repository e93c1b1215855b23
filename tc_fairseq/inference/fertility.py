"""The fertility (Eq. 7) of each unit of a line, by ITC on our own encoder or on a pretrained one."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import torch

from tc_fairseq.backbone.selection import compressible
from tc_fairseq.files.lines import clean
from tc_fairseq.inference.engine import Chunk, Engine
from tc_fairseq.networks.readers import rows
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.nn.batches import padded
from tc_fairseq.nn.memory import Encoding
from tc_fairseq.text.chunks import chunk_ends
from tc_fairseq.text.sentences import sentence_ends
from tc_fairseq.text.units import Span, units_of, word_spans
from tc_fairseq.text.vocabulary import UNK
from tc_fairseq.text.words import WORD_START, Marking

BATCH_TOKENS = {"cpu": 768}  # an encoder's states then stay in the processor's cache
PUNCTUATION_WEIGHT = 2**-10  # in a word's mean; not 0, since a word may be all punctuation


class ScoredLine(NamedTuple):
    line: str  # as it was given
    units: list[Span]
    fertility: list[float]  # of each unit, from 0 to 1
    words: list[int]  # how many each unit has, as is the next
    subwords: list[int]
    has_unknown: bool


class _OwnEncoder:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.vocabulary = engine, engine.spec.source
        self.longest, self.unknown = engine.spec.config.max_source_positions - 1, UNK
        self._tokens_of = lru_cache(maxsize=1 << 16)(self._word)

    def encode(self, line: str, words: Sequence[Span]) -> tuple[list[int], np.ndarray]:
        """Word by word, which tells each token's place in the line."""
        found = [self._tokens_of(line[start:end], line[start - 1].isspace() if start else None) for start, end in words]
        offsets = np.repeat(np.array(words, dtype=int).reshape(-1, 2), list(map(len, found)), axis=0)
        return [token for tokens in found for token in tokens], offsets

    def _word(self, word: str, after_space: bool | None) -> list[int]:
        """`after_space` is None for a line's first word."""
        if after_space and self.vocabulary.marking is Marking.BYTES:
            return self.vocabulary.encode(self.engine.segment(f". {word}")[1:])
        pieces = self.engine.segment(word)
        if after_space is False:
            pieces = [piece.removeprefix(WORD_START) for piece in pieces if piece != WORD_START]
        return self.vocabulary.encode(pieces)

    def batch(self, network: Any, device: torch.device, chunks: list[Chunk]) -> Encoding:
        return network.encoder.base(padded([chunk.tokens for chunk in chunks]).to(device))


class _PretrainedEncoder:
    def __init__(self, engine: Engine) -> None:
        self.tokenizer = engine.spec.reading.tokenizer
        self.longest, self.unknown = engine.spec.config.max_seq_len - self.tokenizer.marks(1), self.tokenizer.unknown

    def encode(self, line: str, words: Sequence[Span]) -> tuple[list[int], np.ndarray]:
        ids, offsets = self.tokenizer.encode(line)
        return ids.tolist(), offsets

    def batch(self, network: Any, device: torch.device, chunks: list[Chunk]) -> Encoding:
        texts = [self.tokenizer.row([rows.Chunk(np.array(chunk.tokens, dtype=int), text=1)]) for chunk in chunks]
        stacked = rows.stacked(texts, network.encoder.base.padding)
        return network.encoder.base({name: tensor.to(device) for name, tensor in stacked.items()})


def scored_lines(engine: Engine, lines: Iterable[str], batch_size: int | None = None) -> Iterator[ScoredLine]:
    """A long line is scored in windows, and a model of single sentences gets a window for each."""
    encoder = _PretrainedEncoder(engine) if isinstance(engine.spec, ReaderSpec) else _OwnEncoder(engine)

    def planned(line: str) -> tuple[tuple[str, list[Span], list[Span], np.ndarray, bool], list[Chunk]]:
        spans = word_spans(line) if clean(line) else []
        words = [line[start:end] for start, end in spans]
        tokens, offsets = encoder.encode(line, spans)
        word_ends = offsets[:, 0].searchsorted([end for _, end in spans]).tolist()  # in tokens
        sentences = [word_ends[count - 1] for count in sentence_ends(words)]
        windows = _windows(len(tokens), encoder.longest, sentences, word_ends, engine.splits_sentences)
        chunks = [Chunk(tokens[start:end]) for start, end in windows] or [Chunk([])]
        return (line, spans, units_of(words), offsets, encoder.unknown in tokens), chunks

    def work(network: Any, device: torch.device, chunks: list[Chunk]) -> list[np.ndarray]:
        encoded = encoder.batch(network, device, chunks)
        logits = network.encoder.manner.token_fertility(encoded)[compressible(encoded)].cpu().numpy()
        return np.split(logits, np.cumsum([len(chunk.tokens) for chunk in chunks[:-1]], dtype=int))

    scored = engine.run(work, map(planned, lines), batch_size, batch_tokens=BATCH_TOKENS.get(engine.device_type))
    for (line, spans, units, offsets, has_unknown), logits in scored:
        places = [(spans[first][0], spans[after - 1][1]) for first, after in units]
        starts, ends = np.array(places, dtype=int).reshape(-1, 2).T
        first, after = offsets[:, 1].searchsorted(starts, "right"), offsets[:, 0].searchsorted(ends)
        # A word's punctuation has next to no say, since a scorer may have learnt to drop it from a word that it keeps.
        weights = np.where(_has_letters(line, offsets), 1.0, PUNCTUATION_WEIGHT)
        sums, totals = (np.append(0.0, each).cumsum() for each in (np.concatenate(logits) * weights, weights))
        counts, total = after - first, (totals[after] - totals[first]).clip(PUNCTUATION_WEIGHT)
        means = np.where(counts > 0, (sums[after] - sums[first]) / total, -np.inf)
        fertility = np.exp(-np.logaddexp(0, -means))
        sizes = [after - first for first, after in units]
        yield ScoredLine(line, places, fertility.tolist(), sizes, counts.clip(1).tolist(), has_unknown)


def _has_letters(line: str, offsets: np.ndarray) -> np.ndarray:
    """Whether each of these spans holds a letter or a digit."""
    before = np.fromiter(accumulate(map(str.isalnum, line), initial=0), dtype=int)
    return before[offsets[:, 1]] > before[offsets[:, 0]]


def _windows(length: int, longest: int, sentences: list[int], words: list[int], by_sentence: bool) -> list[Span]:
    """Windows are filled, as LLMLingua-2's own package fills them."""
    ends = [0]
    for start, end in pairwise(sorted({0, *(sentences if by_sentence else ()), length})):
        cuts = (
            [cut - start for cut in each[bisect_left(each, start) : bisect_left(each, end)]]
            for each in (sentences, words)
        )
        ends += [start + cut for cut in chunk_ends(end - start, longest, *cuts, full=True)]
    return list(pairwise(ends))
