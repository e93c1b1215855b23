"""A text on its own, as ITC's first stage and probing read it."""

from collections.abc import Sequence

from tc_fairseq.networks.readers.reading import Reading
from tc_fairseq.networks.readers.rows import Feature, Rows, stacked


class Sentences(Reading[str]):
    def texts(self, example: str) -> tuple[str, ...]:
        return (example,)

    def plain_features(self, example: str) -> list[Feature]:
        return [self.feature_of([example])]

    def batch(self, texts: Sequence[str], padding: int) -> Rows:
        """A row for each text, which is cut if it does not fit."""
        return stacked([self.whole_texts([text], self.config.max_seq_len) for text in texts], padding)
