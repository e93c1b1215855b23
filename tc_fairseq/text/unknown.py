"""Put characters back where a pretrained translator writes <unk>.

T5's subwords lack many letters, even some of German and French. It learnt to write <unk> for them, as in
`<unk>sterreich`. Forbidding <unk> is no cure: the search then drops the name, or the whole clause.
"""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, UNK, Vocabulary

UNKNOWN = SPECIAL_SYMBOLS[UNK]
TELLING_MATCH = 3  # this many equal characters on one side show a copied word, whatever its other side

# The letters of a language that T5 lacks, and the spellings that call for each. `_` is the gap. The first match wins.
_SPELLINGS = {
    "de": {"Ö": r" _(f|k|d|z|rt|l(?!te[rs])|st(er|l|r))", "Ä": r" _[a-zß]{2}"},
    "fr": {
        "À": r" _ $",
        "Ç": r" _a $",
        "Ê": r" _t(re|es)",
        "œ": r"_(u[rvfxd]|il)",
        "ë": r"[ao]_l(?!a)",
        "ï": r"[aeou]_",
    },
}


class _Gap(NamedTuple):
    """The letters and digits on each side of an unknown piece. A space stands for the end of the word."""

    before: str
    after: str

    def likeness(self, other: _Gap) -> int:
        left, right = _in_common(self.before[::-1], other.before[::-1]), _in_common(self.after, other.after)
        return left + right if (left and right) or left + right >= TELLING_MATCH else 0


def restore_unknown(
    translation: str, source: Sequence[str], sides: tuple[Vocabulary, Vocabulary], language: str
) -> str:
    """Fill each <unk> from the `source` pieces that it was copied from, or else by the spelling of `language`.

    Where neither tells, <unk> stays.
    """
    if UNKNOWN not in translation:
        return translation
    tokens = sides[0].encode(source)
    texts = [sides[0].marking.join([piece]) for piece, token in zip(source, tokens, strict=True) if token == UNK]
    originals = list(zip(_gaps(sides[0].decode(tokens)), texts, strict=False))
    alphabet = set("".join(sides[1].symbols))
    spellings = {letter: rule for letter, rule in _SPELLINGS.get(language, {}).items() if letter not in alphabet}

    fillings = []
    for gap in _gaps(translation):
        best = max(originals, key=lambda original: gap.likeness(original[0]), default=None)
        if best and gap.likeness(best[0]):
            originals.remove(best)
            originals.append(best)  # of equally likely ones, the next in the source has the next turn
            fillings.append(best[1])
        else:
            word = "_".join(gap)
            fillings.append(next((letter for letter, rule in spellings.items() if re.search(rule, word)), UNKNOWN))
    return "".join(part + filling for part, filling in zip(translation.split(UNKNOWN), [*fillings, ""], strict=True))


def _in_common(a: str, b: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b, strict=False)))


def _gaps(text: str) -> list[_Gap]:
    parts = [re.sub(r"[\W_]", " ", part) for part in f" {text} ".split(UNKNOWN)]
    return [
        _Gap(before[max(0, before.rfind(" ")) :], "".join(after.partition(" ")[:2]))
        for before, after in pairwise(parts)
    ]
