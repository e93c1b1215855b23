"""A fairseq dictionary without fairseq: symbols, their ids, and the words that ids spell."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.text.sentences import sentence_ends
from tc_fairseq.text.words import SPACE_BYTE, Marking

BOS, PAD, EOS, UNK = range(4)
SPECIAL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
_PADDING = re.compile(r"<?madeupword\d+>?|<unused\d+>")


class Vocabulary:
    def __init__(self, symbols: Iterable[str]) -> None:
        self.symbols = list(symbols)
        self.marking = Marking.of(self.symbols)
        self.opens = [self.marking.opens(symbol) for symbol in self.symbols]
        self.closes = [self.marking.closes(symbol) for symbol in self.symbols]
        # What only rounds a table's size up is never written.
        self.padding = frozenset(index for index, symbol in enumerate(self.symbols) if _PADDING.fullmatch(symbol))
        # Text that happens to read "<pad>" or "</s>" is an unknown word, not padding or the end of the line.
        self._ids = {s: index for index, s in enumerate(self.symbols) if index > UNK and index not in self.padding}

    @classmethod
    def read(cls, path: Path) -> Vocabulary:
        """Read a `dict.LANG.txt` of fairseq-preprocess."""
        rows = path.read_text(encoding="utf-8").split("\n")
        return cls([*SPECIAL_SYMBOLS, *(row.rpartition(" ")[0] for row in rows if row)])

    def write(self, path: Path) -> None:
        path.write_text("".join(f"{symbol} 1\n" for symbol in self.symbols[UNK + 1 :]), encoding="utf-8")

    def __len__(self) -> int:
        return len(self.symbols)

    def require(self, symbols: Sequence[str], *, mine: str, theirs: str, cure: str) -> None:
        """Refuse any other dictionary: one of the same size in another order would decode nonsense."""
        if list(symbols) != self.symbols:
            same_size = len(symbols) == len(self)
            how = (
                "the same size, other symbols or order"
                if same_size
                else f"{len(self):,} against {len(symbols):,} symbols"
            )
            raise UserError(f"the dictionary of {mine} is not that of {theirs} ({how}). {cure}")

    def encode(self, pieces: Iterable[str]) -> list[int]:
        return [self._ids.get(piece, UNK) for piece in pieces]

    def pieces(self, tokens: Iterable[int]) -> list[str]:
        return [self.symbols[token] for token in tokens if token >= UNK and token not in self.padding]

    def decode(self, tokens: Iterable[int]) -> str:
        return self.marking.join(self.pieces(tokens))

    def word_ends(self, tokens: Sequence[int]) -> list[int]:
        """The lengths at which `tokens` can be cut without splitting a word."""
        ends = [end for end, (a, b) in enumerate(pairwise(tokens), 1) if self.closes[a] and (self.opens[b] or b == EOS)]
        return [*ends, len(tokens)] if tokens and tokens[-1] != EOS else ends

    def words(self, tokens: Sequence[int]) -> list[tuple[int, ...]]:
        return [tuple(tokens[start:end]) for start, end in pairwise([0, *self.word_ends(tokens)])]

    def line_of(self, words: Sequence[Sequence[int]]) -> list[list[int]]:
        """Spell words that have been moved as their new places ask: byte-level pieces put no space before a line."""
        spelt = list(map(list, words))
        if self.marking is not Marking.BYTES:
            return spelt
        for place, word in enumerate(spelt):
            symbol = self.symbols[word[0]]
            if place == 0:
                word[0] = self._ids.get(symbol.removeprefix(SPACE_BYTE), word[0])
            elif word[0] > UNK and symbol[0].isalnum() and not self.opens[word[0]]:
                after_comma = len(word) == 1 and self.symbols[spelt[place - 1][-1]] == ","
                forms = self.encode([SPACE_BYTE + symbol, SPACE_BYTE + (symbol.lower() if after_comma else symbol)])
                known = [form for form in forms if form != UNK]  # the commoner has the lower id: "the", but "London"
                word[:1] = [min(known)] if known else self.encode([SPACE_BYTE, symbol])
        return spelt

    def sentence_ends(self, tokens: Sequence[int]) -> list[int]:
        """The lengths at which a sentence of `tokens` is complete."""
        ends = self.word_ends(tokens)
        return [ends[count - 1] for count in sentence_ends([self.decode(word) for word in self.words(tokens)])]
