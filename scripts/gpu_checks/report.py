"""Tables in which a check that fails has its row, and does not stop the others."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from benchmarking.measuring import print_table

ERROR_LINES = 30


class Finding(NamedTuple):
    figures: Sequence[str]
    passed: bool


class Row(NamedTuple):
    names: Sequence[str]
    figures: Sequence[str] = ()
    passed: bool = False
    error: str = ""


def attempted(names: Sequence[str], check: Callable[[], Finding]) -> Row:
    try:
        return Row(names, *check())
    except (Exception, SystemExit) as error:  # fairseq's parser exits
        return failed(names, error)


def failed(names: Sequence[str], error: BaseException) -> Row:
    return Row(names, error="\n".join("".join(traceback.format_exception(error)).splitlines()[-ERROR_LINES:]))


class Report:
    def __init__(self) -> None:
        self.failures = 0
        self._shown: set[str] = set()

    def table(self, title: str, header: Sequence[str], rows: Iterable[Row], note: str = "") -> None:
        """An error's last line is in its row. More of it follows the table, once for each kind."""
        rows = list(rows)
        self.failures += sum(not row.passed for row in rows)
        print_table(title, [*header, "Check"], (_cells(row, len(header)) for row in rows))
        if note:
            print(f"{note}\n")
        for row in rows:
            if row.error and _last_line(row.error) not in self._shown:
                self._shown.add(_last_line(row.error))
                print(f"{', '.join(row.names)}:\n\n```\n{row.error}\n```\n")

    @contextmanager
    def part(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.table(f"The part `{name}` stopped", ["Part"], [failed([name], error)])


def _cells(row: Row, width: int) -> list[str]:
    cells = [*row.names, *row.figures]
    verdict = "ok" if row.passed else f"**FAILED** {_last_line(row.error)}".strip()
    return [*cells, *[""] * (width - len(cells)), verdict]


def _last_line(error: str) -> str:
    """The one that names the exception, if there is one: CUDA's errors go on with advice."""
    lines = [line for line in error.splitlines() if line.strip()] or [""]
    named = [line for line in lines if line.split(":")[0].endswith("Error")]
    return (named or lines)[-1][:160].replace("|", "/")
