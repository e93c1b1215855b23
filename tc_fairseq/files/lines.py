"""The one line reader and writer. A line ends at LF and nowhere else, so parallel files stay parallel."""

import gzip
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.files.output import open_output

MAX_LINE_BYTES = 1 << 20

_BOM = "\ufeff"
_GZIP_MAGIC = b"\x1f\x8b"


def clean(line: str) -> str:
    """Compose accents (NFC), drop byte order marks, and leave one plain space between words."""
    return " ".join(unicodedata.normalize("NFC", line.replace(_BOM, "")).split())


def decode(data: bytes, where: str) -> str:
    """For a file that has been read already, such as a member of an archive."""
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{where} is not UTF-8. Convert it, for example with `iconv`.") from None


def read_lines(path: str | Path) -> Iterator[str]:
    """Stream the cleaned lines of a UTF-8 file or pipe, gzipped or not; "-" is standard input."""
    cure = "Put one sentence or paragraph on each line, and end lines with LF."
    return map(clean, raw_lines(path, limit=MAX_LINE_BYTES, cure=cure))


def raw_lines(path: str | Path, *, limit: int, cure: str) -> Iterator[str]:
    """The lines as they are, with their ends, for formats in which whitespace counts. `limit` is in bytes."""
    if str(path) != "-":
        if not Path(path).exists():
            raise UserError(f"{path} does not exist. Check the path.")
        if Path(path).is_dir():
            raise UserError(f"{path} is a folder. Name a text file.")
    return _read(path, limit, cure)


def write_lines(path: str | Path, lines: Iterable[str], *, at_once: bool = False) -> None:
    """Write `lines` as UTF-8, gzipped under a `.gz` name; "-" is standard output. A file appears atomically."""
    with ExitStack() as stack:
        stream: Any = stack.enter_context(open_output(path))
        watched = at_once or stream.isatty()
        if str(path).endswith(".gz"):
            # No name and no time in the header: equal text gives equal bytes.
            stream = stack.enter_context(gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream, mtime=0))
        for line in lines:
            stream.write(line.encode() + b"\n")
            if watched:
                stream.flush()


def _read(path: str | Path, limit: int, cure: str) -> Iterator[str]:
    name = "standard input" if str(path) == "-" else path
    number = 1
    try:
        with _open(path) as stream:
            while raw := stream.readline(limit + 1):
                if len(raw) > limit and not raw.endswith(b"\n"):
                    raise UserError(f"{name}, line {number}: longer than the limit of {limit:,} bytes. {cure}")
                yield raw.decode().removeprefix(_BOM)
                number += 1
    except UnicodeDecodeError as error:
        raise UserError(
            f"{name}, line {number}: byte {error.object[error.start]:#04x} is not UTF-8. "
            "Convert the file, for example with `iconv -f ENCODING -t UTF-8`."
        ) from None
    except EOFError, gzip.BadGzipFile, zlib.error:
        raise UserError(f"{name}, line {number}: the gzip data is truncated or damaged. Get the file again.") from None
    except OSError as error:
        raise UserError(f"cannot read {name}: {error.strerror}. Check the file and its permissions.") from None


@contextmanager
def _open(path: str | Path) -> Iterator[Any]:
    with nullcontext(sys.stdin.buffer) if str(path) == "-" else Path(path).open("rb") as stream:
        # A pipe has no name to go by. A stand-in for standard input may be unable to peek.
        zipped = hasattr(stream, "peek") and stream.peek(2).startswith(_GZIP_MAGIC)
        yield gzip.GzipFile(fileobj=stream) if zipped else stream
