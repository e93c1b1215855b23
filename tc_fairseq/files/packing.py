"""Compressed files: gzip, bzip2, xz and zstd. Content tells how to unpack one, and a name how to pack one."""

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from compression import zstd
from pathlib import PurePath
from typing import Any, BinaryIO

from xopen import xopen

from tc_fairseq.errors import UserError

# Not xopen, whose zstd files have no checksum. A gzip header with no name and no time gives equal text equal bytes.
PACKERS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda file: gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0),
    ".bz2": lambda file: bz2.BZ2File(file, "wb"),
    ".xz": lambda file: lzma.LZMAFile(file, "wb"),  # noqa: SIM115
    ".zst": lambda file: zstd.ZstdFile(file, "wb", options={zstd.CompressionParameter.checksum_flag: 1}),
}


def plain_name(path: str | PurePath) -> str:
    """A file's name without the suffix of its compression."""
    path = PurePath(path)
    return path.stem if path.suffix.lower() in PACKERS else path.name


def plain_suffix(path: str | PurePath) -> str:
    """The suffix that tells a file's format, such as .csv for Train.CSV.gz."""
    return PurePath(plain_name(path)).suffix.lower()


def unpacked(file: Any, name: object) -> io.BufferedReader:
    """The content of an open file, compressed or not. Damage is a `UserError`, at the latest when its end is read."""
    return io.BufferedReader(_Unpacker(file, name), 1 << 16)


class _Unpacker(io.RawIOBase):
    def __init__(self, file: Any, name: object) -> None:
        self._stream: Any = xopen(file, "rb", threads=0)
        self._name = name
        if isinstance(self._stream, bz2.BZ2File | lzma.LZMAFile):
            # Python takes damage in a later part of such a file, as pbzip2 writes them, for the file's end.
            self._stream._buffer.raw._trailing_error = ()  # type: ignore[union-attr]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(len(buffer))  # what is there: a pipe's writer may be waiting for our answer
        except Exception as error:  # each decompressor has errors of its own
            raise UserError(f"{self._name} is truncated or damaged ({error}). Get the file again.") from None
        buffer[: len(data)] = data
        return len(data)
