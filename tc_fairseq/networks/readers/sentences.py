"""A text on its own, as ITC's first stage and probing read it."""

from tc_fairseq.networks.readers.reading import Reading
from tc_fairseq.networks.readers.rows import Feature


class Sentences(Reading[str]):
    def texts(self, example: str) -> tuple[str, ...]:
        return (example,)

    def plain_features(self, example: str) -> list[Feature]:
        return [self.feature_of([example])]
