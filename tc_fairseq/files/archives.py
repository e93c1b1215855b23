"""The one reader of tar archives. Members are read, so a path inside an archive never decides what is written."""

import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES


def is_archive(path: Path) -> bool:
    return path.is_file() and path.name.endswith((".tar.gz", ".tgz", ".tar"))


@contextmanager
def open_archive(path: Path) -> Iterator[Iterator[tuple[PurePosixPath, IO[bytes]]]]:
    """The name and the content of each regular file."""
    try:
        with tarfile.open(path) as tar:
            yield ((PurePosixPath(one.name), file) for one in tar if one.isfile() and (file := tar.extractfile(one)))
    except tarfile.TarError, EOFError, zlib.error:
        raise UserError(f"{path} is truncated or damaged, or is no tar archive. Get the file again.") from None


def read_member(file: IO[bytes], where: str) -> bytes:
    """For a member that is one example, such as a story."""
    if len(data := file.read(MAX_LINE_BYTES + 1)) > MAX_LINE_BYTES:
        raise UserError(f"{where} is over the limit of {MAX_LINE_BYTES:,} bytes. Split it.")
    return data
