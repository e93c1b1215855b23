"""Examples to learn compression from: real pairs, or sentences with noise added.

What is random in one depends on (seed, epoch, index) alone, so it is new in each epoch and the same in a resumed run.
"""

import random
from itertools import chain
from typing import NamedTuple

import numpy as np

from tc_fairseq.data.streams import Stream
from tc_fairseq.text.alignment import kept_words, letters
from tc_fairseq.text.noise import Noise
from tc_fairseq.text.vocabulary import Vocabulary

Word = tuple[int, ...]


class TrainingPair(NamedTuple):
    """Token ids, without the end-of-sentence token."""

    source: list[int]
    target: list[int]
    kept: list[bool]  # for each source token, whether its word is in the target
    budget: int  # what a decoder with length control is told that it may write


def _pair(words: list[Word] | list[list[int]], kept: list[bool], target: list[int], budget: int) -> TrainingPair:
    flags = [flag for word, flag in zip(words, kept, strict=True) for _ in word]
    return TrainingPair(list(chain.from_iterable(words)), target, flags, budget)


class GivenPairs:
    def __init__(self, sources: Stream, targets: Stream, vocabulary: Vocabulary, *, seed: int = 1) -> None:
        self.sources, self.targets, self.vocabulary, self.seed = sources, targets, vocabulary, seed
        self.letters = [letters(vocabulary.marking.join([symbol])) for symbol in vocabulary.symbols]

    def __call__(self, index: int, epoch: int) -> TrainingPair:
        source, target = self.sources[index][:-1].tolist(), self.targets[index][:-1].tolist()
        words = self.vocabulary.words(source)
        kept = kept_words(self._spellings(words), self._spellings(self.vocabulary.words(target)))
        # Any budget that the target fits is as likely as another, so the budget is learnt as a cap and not as a quota.
        budget = random.Random(f"{self.seed} {epoch} {index}").randint(len(target), max(len(source), len(target)))
        return _pair(words, kept, target, budget)

    def _spellings(self, words: list[Word]) -> list[str | Word]:
        return ["".join([self.letters[token] for token in word]) or word for word in words]


class NoisedPairs:
    def __init__(
        self,
        sentences: Stream,
        vocabulary: Vocabulary,
        noise: Noise,
        *,
        seed: int,
        longest: int,
        donors: Stream | None = None,  # by default, the other sentences
    ) -> None:
        self.sentences, self.vocabulary, self.noise, self.donors = sentences, vocabulary, noise, donors
        self.seed, self.longest = seed, longest
        self.mask = tuple(vocabulary.encode(["<mask>"]))  # the unknown word, where the dictionary has no mask

    def sizes(self) -> np.ndarray:
        """The expected sizes of the noisy sentences, for batching."""
        clean = np.asarray(self.sentences.sizes)
        return np.maximum(clean, np.minimum(np.ceil(clean * self.noise.growth).astype(np.int64), self.longest + 1))

    def __call__(self, index: int, epoch: int) -> TrainingPair:
        rng = random.Random(f"{self.seed} {epoch} {index}")
        count, draws = len(self.sentences), range(self.noise.donors)
        if self.donors is not None:
            donors = [self.donors[rng.randrange(len(self.donors))] for _ in draws]
        else:
            donors = [self.sentences[(index + rng.randrange(1, count)) % count] for _ in draws if count > 1]
        own, *others = (self._words(line[:-1].tolist()) for line in (self.sentences[index], *donors))
        words, kept, wanted = self.noise.pair(own, others, rng, mask=self.mask, spell=self.vocabulary.decode)
        target = list(chain.from_iterable(wanted))
        source, _, kept, _ = _pair(self.vocabulary.line_of(words), kept, target, 0)
        # The budget is exact: nothing else tells a denoiser how much of a clean text to leave out.
        return TrainingPair(source[: self.longest], target, kept[: self.longest], len(target))

    def _words(self, tokens: list[int]) -> list[Word]:
        words = self.vocabulary.words(tokens)
        if self.noise.objective != "asides":
            return words
        # Asides begin and end at punctuation, which therefore must not cling to a word.
        clings = [len(word) > 1 and self.vocabulary.symbols[word[-1]] in (",", ".") for word in words]
        return [
            part
            for word, two in zip(words, clings, strict=True)
            for part in ([word[:-1], word[-1:]] if two else [word])
        ]
