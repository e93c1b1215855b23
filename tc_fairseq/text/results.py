"""What a model gives for one line, and the tally of what it could not help losing."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

UNKNOWN, CUT, OVER_BUDGET = "unknown_characters", "cut", "over_budget"
_PHRASES = {UNKNOWN: "held unknown characters", CUT: "ran into a length limit", OVER_BUDGET: "exceeded the budget"}


class Result(NamedTuple):
    text: str
    losses: tuple[str, ...] = ()
    kept: list[dict[str, Any]] | None = None  # of a compressor that selects: {start, end, score} for each kept unit
    hypotheses: list[dict[str, Any]] | None = None  # of a translator: {text, score}, best first

    def details(self) -> dict[str, Any]:
        fields = self._asdict() | {"losses": list(self.losses)}
        return {name: value for name, value in fields.items() if value is not None}


def losses_of(*, unknown: bool = False, cut: bool = False, over_budget: bool = False) -> tuple[str, ...]:
    return (UNKNOWN,) * unknown + (CUT,) * cut + (OVER_BUDGET,) * over_budget


class Losses(dict[str, list[int]]):
    """For each kind of loss, the inputs that had it, by their numbers from 0."""

    def note(self, number: int, names: Iterable[str]) -> None:
        for name in names:
            self.setdefault(name, []).append(number)

    def noting(self, results: Iterable[Result]) -> Iterator[Result]:
        for number, result in enumerate(results):
            self.note(number, result.losses)
            yield result

    def summary(self, unit: str = "line") -> list[str]:
        return [f"{len(found):,} {unit}{'s' * (len(found) > 1)} {_PHRASES[name]}" for name, found in self.items()]
