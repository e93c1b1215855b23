"""How subword pieces make words, known from the symbols alone."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum

from tc_fairseq.text.units import UNSPACED

WORD_START = "▁"
CONTINUATION = "@@"

# GPT-2's alphabet: a printable byte stands for itself, and the others for the characters from U+0100 on.
_PRINTABLE = [*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)]
_BYTE_OF = {byte: byte for byte in _PRINTABLE} | dict(enumerate(sorted({*range(256)} - {*_PRINTABLE}), 0x100))
BYTE_SYMBOLS = [chr(code) for code in _BYTE_OF]
SPACE_BYTE = "Ġ"
# Chinese and Japanese characters and emoji begin with these bytes. They have no spaces, so each counts as a word.
_OPENING_BYTES = (SPACE_BYTE, *map(chr, range(0xE3, 0xEA)), chr(0xF0))
_UNSPACED = re.compile(f"[{UNSPACED}]")


class Marking(Enum):
    """The way pieces show where words end. A boundary lies between a and b iff `closes(a) and opens(b)`."""

    SENTENCEPIECE = "sentencepiece"  # "▁" opens a word
    SUBWORD_NMT = "subword-nmt"  # a final "@@" continues it
    BYTES = "byte-level"  # "Ġ", the space, opens a word
    NONE = "none"  # each token is a word

    @classmethod
    def of(cls, symbols: Iterable[str]) -> Marking:
        """The marking of a vocabulary. The commoner mark wins, since the other may occur as text."""
        starts = continuations = spaces = total = 0
        for symbol in symbols:
            total += 1
            spaces += symbol.startswith(SPACE_BYTE)
            starts += symbol.startswith(WORD_START)
            continuations += symbol.endswith(CONTINUATION) and symbol != CONTINUATION
        if spaces > max(starts, continuations, total // 10):  # Maltese has it as a letter
            return cls.BYTES
        if starts == continuations == 0:
            return cls.NONE
        return cls.SENTENCEPIECE if starts >= continuations else cls.SUBWORD_NMT

    def opens(self, piece: str) -> bool:
        """Whether `piece` may begin a word."""
        if self is Marking.BYTES:
            return piece.startswith(_OPENING_BYTES)
        return self is not Marking.SENTENCEPIECE or piece.startswith(WORD_START)

    def closes(self, piece: str) -> bool:
        """Whether `piece` may end a word."""
        if self is Marking.SUBWORD_NMT:
            return not piece.endswith(CONTINUATION)
        return self is Marking.NONE or piece != (SPACE_BYTE if self is Marking.BYTES else WORD_START)

    def words(self, pieces: Sequence[str]) -> list[list[str]]:
        """A Chinese or Japanese character begins a word in every marking."""
        words: list[list[str]] = []
        for piece in pieces:
            before = words[-1][-1] if words else None
            if (
                before is None
                or (self.closes(before) and self.opens(piece))
                or (_UNSPACED.match(piece) and before != WORD_START)
            ):
                words.append([piece])
            else:
                words[-1].append(piece)
        return words

    def spaced(self, word: Sequence[str]) -> Sequence[str]:
        """A word that may follow another: byte-level pieces put no space before the first of a line."""
        return [SPACE_BYTE, *word] if self is Marking.BYTES and not self.opens(word[0]) else word

    def join(self, pieces: Sequence[str]) -> str:
        """Plain text, with no mark left even where the pieces stop inside a word."""
        if self is Marking.SENTENCEPIECE:
            return " ".join("".join(pieces).replace(WORD_START, " ").split())
        if self is Marking.SUBWORD_NMT:
            return (" ".join(pieces) + " ").replace(CONTINUATION + " ", "").strip()
        if self is Marking.BYTES:  # half a character is dropped
            return " ".join("".join(pieces).translate(_BYTE_OF).encode("latin-1").decode(errors="ignore").split())
        return " ".join(pieces)
