"""Span reading: a passage in sliding windows, and the best span of them all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tc_fairseq.corpora.squad import Question, check_spans, read_squad
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.networks.readers.heads import SpanHead
from tc_fairseq.networks.readers.reading import Outputs, Reading
from tc_fairseq.networks.readers.rows import Chunk, Feature, first_text
from tc_fairseq.networks.readers.tokenizer import Tokenizer

LONGEST_STRIDE = 128
NO_SPAN_ODDS = 1e4  # of a passage without text


class Answer(NamedTuple):
    text: str  # passage[start : start + len(text)]
    start: int
    null_odds: float  # the log-odds of no answer against this one


class SpanReading(Reading[Question]):
    read = staticmethod(read_squad)

    def __init__(self, config: ReaderConfig, tokenizer: Tokenizer, positions: int) -> None:
        super().__init__(config, tokenizer, positions)
        self.longest_question = min(config.max_question_length, self.room // 2)
        if config.doc_stride > (window := self.room - self.longest_question):
            raise UserError(
                f"--doc-stride {config.doc_stride} would skip tokens: beside a long question, --max-seq-len "
                f"{config.max_seq_len} leaves a window of {window}. Give at most that, or leave the stride out."
            )

    def head(self, dim: int) -> SpanHead:
        return SpanHead(dim, verifier=self.config.verifier)

    def check(self, examples: Sequence[Question], path: object) -> None:
        super().check(examples, path)
        check_spans(examples, path)

    def texts(self, example: Question) -> tuple[str, ...]:
        return (example.passage,)

    def windows(self, example: Question) -> list[slice]:
        """They cover all of the passage's tokens."""
        size = self.room - len(self._question(example).ids)
        stride = self.config.doc_stride or min(size // 2, LONGEST_STRIDE)
        beyond = max(0, len(self.tokenizer.encode(example.passage).ids) - size)
        return [slice(start, start + size) for start in range(0, beyond + stride, stride)]

    def plain_features(self, example: Question) -> list[Feature]:
        passage, question = self.tokenizer.encode(example.passage).ids, self._question(example)
        gold, features = self.gold_tokens(example), []
        for window in self.windows(example):
            texts = [Chunk(passage[window], text=1)], [question]
            row = self.tokenizer.row(*(texts if self.config.text_order == "passage_first" else texts[::-1]))
            shift = first_text(row).start - window.start
            inside = gold and window.start <= gold[0] and gold[1] < window.stop
            features.append(Feature([row], (gold[0] + shift, gold[1] + shift) if gold and inside else (0, 0)))
        is_cut = self.size_of(example.question) > len(question.ids)
        return [feature._replace(is_cut=is_cut) for feature in features]

    def gold_tokens(self, example: Question) -> tuple[int, int] | None:
        """The first and last token of the answer. Of several answers, the first that tokens spell most exactly."""
        offsets, found = self.tokenizer.encode(example.passage).offsets, []
        for text, start in example.gold or ():
            start, end = start + len(text) - len(text.lstrip()), start + len(text.rstrip())
            touched = np.flatnonzero((offsets[:, 1] > start) & (offsets[:, 0] < end))
            if len(touched):
                spelled = example.passage[offsets[touched[0], 0] : offsets[touched[-1], 1]].strip()
                found.append((abs(len(spelled) - (end - start)), (int(touched[0]), int(touched[-1]))))
        return min(found, key=lambda candidate: candidate[0])[1] if found else None

    def predict(self, example: Question, features: Sequence[Feature], outputs: Sequence[Outputs]) -> Answer:
        """The best span, however unlikely. The window that is surest of an answer speaks for the passage."""
        offsets = self.tokenizer.encode(example.passage).offsets
        if not len(offsets):
            return Answer("", 0, NO_SPAN_ODDS)
        spans, nulls, doubts = [], [], []
        for window, feature, ((starts,), (ends,), *verdicts) in zip(
            self.windows(example), features, outputs, strict=True
        ):
            passage = first_text(feature.rows[0])
            score, first, last = _best_span(starts[passage], ends[passage], self.config.max_answer_length)
            spans.append((score, offsets[window][first, 0], offsets[window][last, 1]))
            nulls.append(starts[0] + ends[0])
            doubts += [unanswerable - answerable for ((answerable, unanswerable),) in verdicts]
        score, start, end = max(spans, key=lambda span: span[0])
        odds = (min(nulls) - score + min(doubts)) / 2 if doubts else min(nulls) - score
        text = example.passage[start:end]
        return Answer(text.strip(), int(end) - len(text.lstrip()), float(odds))

    def _question(self, example: Question) -> Chunk:
        return Chunk(self.tokenizer.encode(example.question).ids[: self.longest_question])


def _best_span(starts: np.ndarray, ends: np.ndarray, longest: int) -> tuple[float, int, int]:
    """Over all spans of at most `longest` tokens: the best score, and its first and last token."""
    reachable = np.lib.stride_tricks.sliding_window_view(
        np.pad(ends, (0, longest - 1), constant_values=-np.inf), longest
    )
    scores = starts[:, None] + reachable  # [first token, further tokens]
    first, further = divmod(int(scores.argmax()), longest)
    return float(scores[first, further]), first, first + further
