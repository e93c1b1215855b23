"""The files of `compress` and `translate`: lines or a table's column come in, and results and their details go out."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tc_fairseq.files.lines import raw_lines, write_lines
from tc_fairseq.files.output import open_output
from tc_fairseq.files.paths import check_distinct, check_readable
lazy from tc_fairseq.files.tables import map_column, read_column

type Work = Callable[[Iterable[str]], Iterable[dict[str, Any]]]  # from texts to their details


@dataclass(frozen=True)
class Job:
    source: str
    output: str
    details: str | None
    column: str | None
    new_column: str

    def __post_init__(self) -> None:
        check_readable(self.source)
        check_distinct(outputs=[self.output, self.details])

    @property
    def is_file(self) -> bool:
        """Unlike a pipe, a file can be read twice."""
        return self.source != "-" and Path(self.source).is_file()

    def texts(self) -> Iterator[str]:
        """As they are given, since offsets point into them."""
        if self.column:
            return read_column(self.source, self.column, self.new_column)
        return (line.rstrip("\r\n") for line in raw_lines(self.source))

    def count(self) -> int | None:
        """None for a pipe. Counting also finds a bad line before hours are spent."""
        return sum(1 for _ in self.texts()) if self.is_file else None

    def run(self, work: Work, *, at_once: bool = False) -> None:
        with open_output(self.details) if self.details else nullcontext() as details:

            def outputs(texts: Iterable[str]) -> Iterator[str]:
                for result in work(texts):
                    if details:
                        details.write(json.dumps(result).encode() + b"\n")
                    yield result["text"]

            if self.column:
                map_column(self.source, self.output, self.column, self.new_column, outputs)
            else:
                write_lines(self.output, outputs(self.texts()), at_once=at_once)
