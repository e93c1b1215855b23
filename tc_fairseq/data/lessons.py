"""Examples to learn compression from: real pairs, or sentences with noise added."""

import random
from itertools import chain
from typing import NamedTuple

import numpy as np

from tc_fairseq.data.streams import Stream
from tc_fairseq.text.alignment import kept_words
from tc_fairseq.text.noise import Noise
from tc_fairseq.text.vocabulary import Vocabulary

Word = tuple[int, ...]


class Lesson(NamedTuple):
    """Token ids, without the end-of-sentence token."""

    source: list[int]
    target: list[int]
    kept: list[bool]  # for each source token, whether its word is in the target


def _lesson(words: list[Word], kept: list[bool], target: list[int]) -> Lesson:
    flags = [flag for word, flag in zip(words, kept, strict=True) for _ in word]
    return Lesson(list(chain.from_iterable(words)), target, flags)


class PairedLessons:
    def __init__(self, sources: Stream, targets: Stream, vocabulary: Vocabulary) -> None:
        self.sources, self.targets, self.vocabulary = sources, targets, vocabulary
        # Words match whatever their case and the punctuation that clings to them: "(Police" is kept as "police".
        self.letters = ["".join(filter(str.isalnum, symbol.casefold())) for symbol in vocabulary.symbols]

    def __call__(self, index: int, epoch: int) -> Lesson:
        source, target = self.sources[index][:-1].tolist(), self.targets[index][:-1].tolist()
        words = self.vocabulary.words(source)
        kept = kept_words(self._spellings(words), self._spellings(self.vocabulary.words(target)))
        return _lesson(words, kept, target)

    def _spellings(self, words: list[Word]) -> list[str | Word]:
        return ["".join([self.letters[token] for token in word]) or word for word in words]


class NoisedLessons:
    """The noise depends on (seed, epoch, index) alone, so it is new in each epoch and the same in a resumed run."""

    def __init__(self, sentences: Stream, vocabulary: Vocabulary, noise: Noise, *, seed: int, longest: int) -> None:
        self.sentences, self.vocabulary, self.noise = sentences, vocabulary, noise
        self.seed, self.longest = seed, longest

    def sizes(self) -> np.ndarray:
        """The expected sizes of the noisy sentences, for batching."""
        clean = np.asarray(self.sentences.sizes)
        noisy = np.ceil(clean * (1 - self.noise.dropout) / self.noise.ratio).astype(np.int64)
        return np.maximum(clean, np.minimum(noisy, self.longest + 1))

    def __call__(self, index: int, epoch: int) -> Lesson:
        rng = random.Random(f"{self.seed} {epoch} {index}")
        count = len(self.sentences)
        others = [(index + rng.randrange(1, count)) % count for _ in range(self.noise.donors if count > 1 else 0)]
        target, *donors = (self.sentences[line][:-1].tolist() for line in (index, *others))
        words, kept = self.noise.apply(self.vocabulary.words(target), list(map(self.vocabulary.words, donors)), rng)
        lesson = _lesson(words, kept, target)
        return Lesson(lesson.source[: self.longest], target, lesson.kept[: self.longest])
