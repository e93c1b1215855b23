"""Progress of long work, on standard error: a bar in a terminal, else a line now and then."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from threading import Event, Thread

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TextColumn

from tc_fairseq.files.lines import read_lines

SECONDS_BETWEEN_LINES = 10
SECONDS_BETWEEN_FRAMES = 0.25
FIGURES_FILE = "TC_FAIRSEQ_FIGURES"  # a recipe sets this variable for each step, and its report reads the files


def reported[T](
    items: Iterable[T],
    verb: str,
    settings: str | Callable[[], str],
    *,
    total: int | None = None,
    unit: str = "lines",
    ready: Callable[[], int] = int,  # how many are done, where they wait to come in order
    figures: Callable[[], Mapping[str, float]] = dict,  # to record beside the count and the seconds
) -> Iterator[T]:
    """Pass `items` on. The last report names the settings."""
    start, count, before = time.monotonic(), 0, ready()
    finished = Event()

    def report(show: Callable[[int, str], object], every: float) -> None:
        shown = 0
        while not finished.wait(every):
            if (done := max(count, ready() - before)) > shown:
                shown, rate = done, done / (time.monotonic() - start)
                share = f"{done:,} {unit} so far" if total is None else f"{done:,} of {total:,} {unit}"
                left = "" if total is None else f", {timedelta(seconds=round((total - done) / rate))} left"
                show(done, f"{verb} {share}, {rate:,.1f} a second{left}")

    with _display(total) as (show, every):
        reporter = Thread(target=report, args=(show, every), daemon=True)
        reporter.start()
        try:
            for item in items:
                count += 1
                yield item
        finally:
            finished.set()
            reporter.join()  # or it may be the one to free the model, while Python exits, which aborts

    seconds = time.monotonic() - start
    settings = settings if isinstance(settings, str) else settings()
    print(f"{verb} {count:,} {unit} in {seconds:.1f} s ({settings})", file=sys.stderr)
    if path := os.environ.get(FIGURES_FILE):
        with Path(path).open("a", encoding="utf-8") as file:
            file.write(json.dumps({"count": count, "seconds": seconds, **figures()}) + "\n")


def line_count(path: str) -> int | None:
    """None for a pipe, which can be read only once. Counting also finds a bad line before hours are spent."""
    return sum(1 for _ in read_lines(path)) if path != "-" and Path(path).is_file() else None


@contextmanager
def _display(total: int | None) -> Iterator[tuple[Callable[[int, str], object], float]]:
    """A way to show how many are done, with a text, and the seconds between two showings."""
    if sys.stdout.isatty() or not sys.stderr.isatty():  # a bar would be drawn over results in the same terminal
        yield lambda _, text: print(text, file=sys.stderr, flush=True), SECONDS_BETWEEN_LINES
        return
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=total)
        yield lambda done, text: bar.update(task, completed=done, description=text), SECONDS_BETWEEN_FRAMES
