"""How finished hypotheses of different lengths are compared. Lengths leave out the end-of-sentence token."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

MIN_COVERAGE = 1e-6  # keeps the logarithm of an ignored source token finite


class Scoring(Protocol):
    @property
    def stops_when_full(self) -> bool:
        """Whether a sentence ends once a beam's worth of hypotheses has finished, even if a better one is alive."""

    def normaliser(self, length: np.ndarray | int) -> np.ndarray | float:
        """What the log-probability is divided by."""

    def penalty(self, coverage: np.ndarray, sentences: np.ndarray) -> np.ndarray | float:
        """A term of at most 0 that is added to the score, given the attention summed over each hypothesis's tokens."""


@dataclass(frozen=True)
class TranslationScoring:
    """fairseq's `--lenpen`, with its rule for stopping, so that the output is the same."""

    length_penalty: float
    stops_when_full = True

    def normaliser(self, length: np.ndarray | int) -> np.ndarray | float:
        return (length + 1.0) ** self.length_penalty

    def penalty(self, coverage: np.ndarray, sentences: np.ndarray) -> float:
        return 0.0


@dataclass(frozen=True)
class CompressionScoring:
    """Eq. 4. Short compressions finish early and in numbers, so `beam` finished ones do not end the search."""

    alpha: float
    beta: float
    source_mask: np.ndarray  # [sentences, source positions], true at words
    stops_when_full = False

    def normaliser(self, length: np.ndarray | int) -> np.ndarray | float:
        return ((5.0 + length) / (5 + 1)) ** self.alpha  # Eq. 5

    def penalty(self, coverage: np.ndarray, sentences: np.ndarray) -> np.ndarray | float:
        if not self.beta:
            return 0.0
        covered = np.log(coverage.clip(MIN_COVERAGE, 1.0))
        return self.beta * (covered * self.source_mask[sentences]).sum(1)  # Eq. 6
