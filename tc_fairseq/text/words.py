"""How subword pieces make words, known from the symbols alone."""

from collections.abc import Iterable, Sequence
from enum import Enum

WORD_START = "▁"
CONTINUATION = "@@"


class Marking(Enum):
    """The way pieces show where words end. A boundary lies between a and b iff `closes(a) and opens(b)`."""

    SENTENCEPIECE = "sentencepiece"  # "▁" opens a word
    SUBWORD_NMT = "subword-nmt"  # a final "@@" continues it
    NONE = "none"  # each token is a word

    @classmethod
    def of(cls, symbols: Iterable[str]) -> "Marking":
        """The marking of a vocabulary. The commoner mark wins, since the other may occur as text."""
        starts = continuations = 0
        for symbol in symbols:
            starts += symbol.startswith(WORD_START)
            continuations += symbol.endswith(CONTINUATION) and symbol != CONTINUATION
        if starts == continuations == 0:
            return cls.NONE
        return cls.SENTENCEPIECE if starts >= continuations else cls.SUBWORD_NMT

    def opens(self, piece: str) -> bool:
        """Whether `piece` may begin a word."""
        return self is not Marking.SENTENCEPIECE or piece.startswith(WORD_START)

    def closes(self, piece: str) -> bool:
        """Whether `piece` may end a word."""
        if self is Marking.SENTENCEPIECE:
            return piece != WORD_START
        return self is Marking.NONE or not piece.endswith(CONTINUATION)

    def join(self, pieces: Sequence[str]) -> str:
        """Plain text, with no mark left even where the pieces stop inside a word."""
        if self is Marking.SENTENCEPIECE:
            return " ".join("".join(pieces).replace(WORD_START, " ").split())
        if self is Marking.SUBWORD_NMT:
            return (" ".join(pieces) + " ").replace(CONTINUATION + " ", "").strip()
        return " ".join(pieces)
