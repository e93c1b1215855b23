"""Parallel text: files whose lines belong together, such as a source and its references."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
from tc_fairseq.files.output import open_outputs
from tc_fairseq.files.paths import check_distinct

type Example = tuple[str, ...]  # a line of each side


def read_parallel(files: Sequence[Path], read: Callable[[Path], Iterable[str]] = read_lines) -> Iterator[Example]:
    """The files side by side. They must be equally long, but for empty lines after the shortest has ended."""
    check_distinct(inputs=files)
    for count, lines in enumerate(zip_longest(*map(read, files))):
        if None in lines:
            if not any(lines):
                continue
            ended = files[lines.index(None)]
            longer = next(file for file, line in zip(files, lines, strict=True) if line)
            raise UserError(f"{ended} ends after {count:,} lines, but {longer} goes on. Name the sides of one set.")
        yield lines


def write_parallel(prefix: Path, suffixes: Sequence[str], examples: Iterable[Sequence[str]]) -> int:
    """Write as many sides as there are suffixes. An error while the examples are read leaves no file."""
    prefix.parent.mkdir(parents=True, exist_ok=True)
    count = 0
    with open_outputs([f"{prefix}.{suffix}" for suffix in suffixes]) as streams:
        for example in examples:
            count += 1
            for stream, line in zip(streams, example, strict=False):
                stream.write(f"{line}\n".encode())
        if not count:
            raise UserError(f"the files for {prefix} held no example. Check the paths.")
    return count
