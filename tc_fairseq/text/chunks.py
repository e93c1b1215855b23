"""Split a text that is too long for a model into chunks that are not. Nothing is left out."""

from bisect import bisect_right
from collections.abc import Sequence


def chunk_ends(length: int, longest: int, *choices: Sequence[int], full: bool = False) -> list[int]:
    """Chunks of about equal length or, with `full`, each as long as it can be.

    Each ends at a place in the first of `choices` that has one near; else anywhere.
    """
    ends = [0]
    while (rest := length - ends[-1]) > longest:
        start = ends[-1]
        aim = start + (longest if full else rest / -(-rest // longest))
        near = (
            cuts[bisect_right(cuts, start + longest // 4) : bisect_right(cuts, start + longest)] for cuts in choices
        )
        ends.append(min(next(filter(None, near), [start + longest]), key=lambda end: abs(end - aim)))
    return [*ends[1:], length]
