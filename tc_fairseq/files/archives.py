"""The one reader of tar archives. Members are read, so a path inside an archive never decides what is written."""

import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import IO

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES, open_input, read_rest
from tc_fairseq.files.packing import plain_suffix, unpacked

type Members = Iterator[tuple[PurePosixPath, IO[bytes]]]


def is_archive(path: Path) -> bool:
    return path.is_file() and plain_suffix(path) in (".tar", ".tgz", ".tbz2", ".txz")


@contextmanager
def open_archive(path: Path) -> Iterator[Members]:
    """The name and the content of each regular file. Trust them only after the block, which reads to the end."""
    try:
        with open_input(path) as stream, tarfile.open(fileobj=stream, mode="r|") as tar:
            yield (members := _members(tar))
            for _ in members:
                pass
    except tarfile.TarError as error:
        raise UserError(f"{path} is truncated or damaged, or is no tar archive ({error}). Get it again.") from None


def read_member(file: IO[bytes], where: str) -> str:
    """The text of a member that is one example, such as a story."""
    return read_rest(unpacked(file, where), where, MAX_LINE_BYTES)


def _members(tar: tarfile.TarFile) -> Members:
    for member in tar:
        if member.isfile() and (file := tar.extractfile(member)):
            yield PurePosixPath(member.name), file
    # tarfile takes a damaged or missing header for the end, and stops short of the compression's checksum.
    while rest := tar.fileobj.read(1 << 16):
        if any(rest):
            raise tarfile.ReadError("data follows the last member that can be read")
    if tar.fileobj.tell() < tar.offset + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("its end is missing")
