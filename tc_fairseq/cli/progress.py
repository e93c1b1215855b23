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

    def status() -> tuple[int, str]:
        done = max(count, ready() - before)
        rate = done / (time.monotonic() - start)
        share = f"{done:,} {unit} so far" if total is None else f"{done:,} of {total:,} {unit}"
        left = f", {timedelta(seconds=round((total - done) / rate))} left" if total and done else ""
        return done, f"{verb} {share}, {rate:,.1f} a second{left}"

    # A bar would be drawn over results that go to the same terminal.
    with _bar(status, total) if sys.stderr.isatty() and not sys.stdout.isatty() else _lines(status):
        for item in items:
            count += 1
            yield item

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
def _bar(status: Callable[[], tuple[int, str]], total: int | None) -> Iterator[None]:
    columns = BarColumn(), TextColumn("{task.description}", markup=False)
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    task = bar.add_task("", total=total)

    def draw() -> None:
        done, text = status()
        bar.update(task, completed=done, description=text, refresh=True)

    with bar, _every(SECONDS_BETWEEN_FRAMES, draw):
        yield


@contextmanager
def _lines(status: Callable[[], tuple[int, str]]) -> Iterator[None]:
    shown = 0

    def write() -> None:
        nonlocal shown
        done, text = status()
        if done > shown:
            print(text, file=sys.stderr, flush=True)
        shown = done

    with _every(SECONDS_BETWEEN_LINES, write):
        yield


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    finished = Event()

    def repeat() -> None:
        while not finished.wait(seconds):
            action()

    thread = Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        finished.set()
        thread.join()  # or it may be the one to free the model, while Python exits, which aborts
