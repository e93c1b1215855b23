"""The one line reader and writer. A line ends at LF and nowhere else, so parallel files stay parallel."""

import os
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

import regex

from tc_fairseq.errors import UserError
from tc_fairseq.files.output import open_output
from tc_fairseq.files.packing import unpacked
from tc_fairseq.files.paths import check_readable, input_name

MAX_LINE_BYTES = 1 << 20

_BOM = "\ufeff"
_INVISIBLE = regex.compile(r"[ \p{Control}\p{Default_Ignorable_Code_Point}\N{BRAILLE PATTERN BLANK}]+")


def clean(line: str) -> str:
    """Compose accents (NFC), drop byte order marks, and leave one plain space between words.

    A line on which nothing can be seen is empty. Beside other text, invisible characters stay: some join letters.
    """
    line = " ".join(unicodedata.normalize("NFC", line.replace(_BOM, "")).split())
    return "" if _INVISIBLE.fullmatch(line) else line


def read_lines(path: str | Path) -> Iterator[str]:
    """Stream the cleaned lines of a UTF-8 file or pipe, compressed or not; "-" is standard input."""
    return map(clean, raw_lines(path))


def raw_lines(path: str | Path) -> Iterator[str]:
    """The lines as they are, with their ends, for formats in which whitespace counts."""
    check_readable(path)
    return _read(path)


def read_whole(path: str | Path, limit: int) -> str:
    """For a format that is not read by lines. `limit` is in bytes."""
    with open_input(path) as stream:
        return read_rest(stream, input_name(path), limit)


def read_rest(stream: BinaryIO, name: str, limit: int) -> str:
    if len(data := stream.read(limit + 1)) > limit:
        raise UserError(f"{name} is larger than the limit of {limit:,} bytes. Split it into several files.")
    return _decode(data, name, 1)


def write_lines(path: str | Path, lines: Iterable[str], *, at_once: bool = False) -> None:
    """Write `lines` as UTF-8, as `open_output` writes bytes."""
    with open_output(path) as stream:
        watched = at_once or stream.isatty()
        for line in lines:
            stream.write(line.encode() + b"\n")
            if watched:
                stream.flush()


@contextmanager
def open_input(path: str | Path) -> Iterator[BinaryIO]:
    """Open a file or pipe for bytes, unpacked if it is compressed; "-" is standard input."""
    check_readable(path)
    try:
        # Opened by its descriptor, a file has no name that could mislead about its compression.
        file = nullcontext(sys.stdin.buffer) if str(path) == "-" else os.fdopen(os.open(path, os.O_RDONLY), "rb")
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}. Check the file and its permissions.") from None
    with file as stream:
        yield unpacked(stream, input_name(path))


def _read(path: str | Path) -> Iterator[str]:
    name = input_name(path)
    with open_input(path) as stream:
        for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if not raw.endswith(b"\n"):
                _check_unended(raw, name, number)
            yield _decode(raw, name, number)


def _check_unended(raw: bytes, name: str, number: int) -> None:
    """A line without LF is a file's last, or is too long, or is many lines that end otherwise."""
    _check_is_text(raw, name, number)
    if b"\r" in raw.strip() and (number == 1 or raw.endswith(b"\r")):
        raise UserError(f"the lines of {name} end with CR alone. Convert the file, for example with `tr '\\r' '\\n'`.")
    if len(raw) > MAX_LINE_BYTES:
        raise UserError(
            f"{name}, line {number}: longer than the limit of {MAX_LINE_BYTES:,} bytes. "
            "Put one sentence, paragraph or record on each line."
        )


def _decode(data: bytes, name: str, number: int) -> str:
    """`data` begins at line `number`."""
    _check_is_text(data, name, number)
    try:
        return data.decode().removeprefix(_BOM)
    except UnicodeDecodeError as error:
        number += data.count(b"\n", 0, error.start)
        raise UserError(
            f"{name}, line {number}: byte {data[error.start]:#04x} is not UTF-8. "
            "Convert the file, for example with `iconv -f ENCODING -t UTF-8`."
        ) from None


def _check_is_text(data: bytes, name: str, number: int) -> None:
    if number == 1 and (data.startswith(b"PK\x03\x04") or data.startswith((b"ustar\0", b"ustar  \0"), 257)):
        raise UserError(f"{name} is a zip or tar archive. Unpack it, and name a file that it holds.")
    if 0 in data:
        number += data.count(b"\n", 0, data.index(0))
        raise UserError(
            f"{name}, line {number}: a NUL byte, so this is not UTF-8 text. "
            "If it is UTF-16, convert it with `iconv -f UTF-16 -t UTF-8`."
        )
