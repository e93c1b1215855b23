"""Progress of long work, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator

SECONDS_BETWEEN_REPORTS = 10


def reported(lines: Iterable[str], verb: str, settings: str) -> Iterator[str]:
    """Pass `lines` on, with a plain line of progress now and then, and one at the end that names the settings."""
    start = last = time.monotonic()
    count = 0
    for count, line in enumerate(lines, 1):
        yield line
        if (now := time.monotonic()) - last > SECONDS_BETWEEN_REPORTS:
            print(f"{verb} {count:,} lines so far, {count / (now - start):,.0f} a second", file=sys.stderr)
            last = now
    print(f"{verb} {count:,} lines in {time.monotonic() - start:.1f} s ({settings})", file=sys.stderr)
