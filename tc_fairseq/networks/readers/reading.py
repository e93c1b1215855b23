"""What a task is to a reader: how its examples become rows, and how logits become a prediction."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import check_labelled
from tc_fairseq.networks.readers.config import ReaderConfig
from tc_fairseq.networks.readers.heads import Head
from tc_fairseq.networks.readers.rows import Chunk, Feature, Row
from tc_fairseq.networks.readers.tokenizer import Tokenizer

Outputs = Sequence[np.ndarray]  # a head's logits for the rows of one feature

SHORTEST_ROW = 16


class Verdict(NamedTuple):
    label: str
    probabilities: dict[str, float]

    @classmethod
    def of(cls, labels: Sequence[str], logits: np.ndarray) -> Verdict:
        weights = np.exp(logits.ravel() - logits.max())
        return cls(labels[int(weights.argmax())], dict(zip(labels, (weights / weights.sum()).tolist(), strict=True)))


class Reading[Example]:
    read: Callable[[str | Path], list[Example]]

    def __init__(self, config: ReaderConfig, tokenizer: Tokenizer, positions: int) -> None:
        if not SHORTEST_ROW <= config.max_seq_len <= positions:
            raise UserError(
                f"--max-seq-len is {config.max_seq_len}, but {config.encoder} reads from {SHORTEST_ROW} to {positions} "
                "tokens. Give a length in between."
            )
        self.config, self.tokenizer, self.positions = config, tokenizer, positions
        self.room = config.max_seq_len - tokenizer.marks(2)  # for the text of a row

    def head(self, dim: int) -> Head | None:
        return None

    def check(self, examples: Sequence[Example], path: object) -> None:
        """Refuse examples that cannot be learned from."""
        check_labelled(examples, path)

    def texts(self, example: Example) -> tuple[str, ...]:
        """What is compressed. It never includes the question, let alone the answer."""
        raise NotImplementedError

    def plain_features(self, example: Example) -> list[Feature]:
        raise NotImplementedError

    def predict(self, example: Example, features: Sequence[Feature], outputs: Sequence[Outputs]) -> Any:
        """A named tuple whose first field is the answer."""
        raise NotImplementedError

    def features(self, example: Example, compressions: Mapping[str, str] | None = None) -> list[Feature]:
        """Every window gets the compression of the whole passage."""
        features = self.plain_features(example)
        if compressions is None:
            return features
        compression = self.whole_texts([compressions[text] for text in self.texts(example)], self.positions)
        return [feature._replace(compression=compression) for feature in features]

    def size_of(self, *texts: str) -> int:
        return sum(len(self.tokenizer.encode(text).ids) for text in texts)

    def feature_of(self, texts: Sequence[str]) -> Feature:
        """One row of one or two texts."""
        is_cut = self.size_of(*texts) + self.tokenizer.marks(len(texts)) > self.config.max_seq_len
        return Feature([self.whole_texts(texts, self.config.max_seq_len)], is_cut=is_cut)

    def whole_texts(self, texts: Sequence[str], longest: int) -> Row:
        """A row of one or two texts, each to be compressed on its own. The longer one is cut first."""
        encoded = [self.tokenizer.encode(text).ids for text in texts]
        room = longest - self.tokenizer.marks(len(texts))
        shortest = min(min(map(len, encoded)), room // 2) if len(texts) == 2 else 0
        kept = room - shortest if shortest < room // 2 else shortest
        return self.tokenizer.row(*([Chunk(ids[:kept], text=number)] for number, ids in enumerate(encoded, 1)))
