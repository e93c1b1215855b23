"""The length rule: how many tokens a compression may hold."""

from fractions import Fraction
from functools import lru_cache

from tc_fairseq.errors import UserError

DEFAULT_RATIO, PARAGRAPH_RATIO = 0.6, 0.3  # the paper's, for ETC


def check_ratio(ratio: float) -> float:
    """Return `ratio` if it can be a compression ratio."""
    if not 0 <= ratio <= 1:  # NaN fails every comparison
        raise UserError(f"a compression ratio lies between 0 and 1, but this one is {ratio}. For 60%, give 0.6.")
    return ratio


def ratio_for(words: int, length: int) -> float:
    """A ratio at which a text of this `length` has a budget of so many `words`, or of all that it has."""
    return min(1.0, (words + 0.5) / max(1, length))


def budget(length: int, ratio: float) -> int:
    """K = max(1, floor(ratio x length)); 0 for an empty sentence and for ratio 0."""
    numerator, denominator = _as_written(ratio)
    if length == 0 or numerator == 0:
        return 0
    return max(1, length * numerator // denominator)


@lru_cache(maxsize=64)
def _as_written(ratio: float) -> tuple[int, int]:
    # The decimal, not the binary float nearest to it, with which 0.7 x 90 floors to 62.
    return Fraction(str(check_ratio(ratio))).as_integer_ratio()
