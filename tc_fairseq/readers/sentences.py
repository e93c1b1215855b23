"""A text on its own, as ITC's first stage and probing read it."""

from tc_fairseq.readers.reading import Reading
from tc_fairseq.readers.rows import Item


class Sentences(Reading[str]):
    def texts(self, example: str) -> tuple[str, ...]:
        return (example,)

    def plain_items(self, example: str) -> list[Item]:
        return [Item([self.whole_texts([example], self.config.max_seq_len)])]
