"""What every metric demands of its input. The scoring libraries would score what they can and say nothing."""

import re
from collections.abc import Sequence, Sized

from tc_fairseq.errors import UserError

STRAY_SHARE = 0.01  # of a text's lines may be odd by chance, and hardly move its score

# The marks of subword-nmt, SentencePiece and byte-level BPE. Ġ is also a Maltese letter, so it takes three in a row.
_SUBWORD_MARK = re.compile(r"[^\s@]@@(?: |$)|▁|(?: Ġ\S+){3}")


def check_parallel(hypotheses: Sized, *references: Sized) -> None:
    for reference in references:
        if len(reference) != len(hypotheses):
            raise UserError(
                f"there are {len(hypotheses):,} hypotheses but {len(reference):,} references. "
                "Give one hypothesis for each reference."
            )
    if len(hypotheses) == 0:
        raise UserError("there are no lines to score. Give at least one hypothesis and its reference.")


def check_texts(hypotheses: Sequence[str], *references: Sequence[str]) -> None:
    check_parallel(hypotheses, *references)
    check_plain(hypotheses, "the hypotheses")
    for reference in references:
        check_plain(reference, "the references")


def check_plain(lines: Sequence[str], name: str) -> None:
    """Pieces of words match far more often than words do."""
    marked = [number for number, line in enumerate(lines, 1) if _SUBWORD_MARK.search(line)]
    if len(marked) > STRAY_SHARE * len(lines):
        raise UserError(
            f"{name}, line {marked[0]}: {lines[marked[0] - 1][:60]!r} is cut into subwords, which inflates a score. "
            "Give plain text, as `tc-fairseq translate` and `fairseq-generate --post-process` write it."
        )
