"""Progress of long work, on standard error: a line that updates itself in a terminal, else a line now and then."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import timedelta
from pathlib import Path
from threading import Event, Thread

from tc_fairseq.files.lines import read_lines

SECONDS_BETWEEN_REPORTS = 10


def reported[T](
    items: Iterable[T],
    verb: str,
    settings: str | Callable[[], str],
    *,
    total: int | None = None,
    unit: str = "lines",
    ready: Callable[[], int] = int,  # how many are done, where they wait to come in order
) -> Iterator[T]:
    """Pass `items` on. The last report names the settings."""
    live = sys.stderr.isatty() and not sys.stdout.isatty()
    every, clear, end = (1, "\r\x1b[K", "") if live else (SECONDS_BETWEEN_REPORTS, "", "\n")
    start, count, before, finished = time.monotonic(), 0, ready(), Event()

    def report() -> None:
        shown = 0
        while not finished.wait(every):
            if (done := max(count, ready() - before)) > shown:
                shown, rate = done, done / (time.monotonic() - start)
                share = f"{done:,} {unit} so far" if total is None else f"{done:,} of {total:,} {unit}"
                left = "" if total is None else f", {timedelta(seconds=round((total - done) / rate))} left"
                print(f"{clear}{verb} {share}, {rate:,.1f} a second{left}", end=end, file=sys.stderr, flush=True)

    reporter = Thread(target=report, daemon=True)
    reporter.start()
    try:
        for item in items:
            count += 1
            yield item
    finally:
        finished.set()
        reporter.join()  # or it may be the one to free the model, while Python exits, which aborts
    settings = settings if isinstance(settings, str) else settings()
    print(f"{clear}{verb} {count:,} {unit} in {time.monotonic() - start:.1f} s ({settings})", file=sys.stderr)


def line_count(path: str) -> int | None:
    """None for a pipe, which can be read only once. Counting also finds a bad line before hours are spent."""
    return sum(1 for _ in read_lines(path)) if path != "-" and Path(path).is_file() else None
