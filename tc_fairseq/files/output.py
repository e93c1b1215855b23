"""Open an output so that a failure never leaves a file that looks finished."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO

from tc_fairseq.errors import UserError
from tc_fairseq.files.packing import PACKERS
from tc_fairseq.files.paths import check_distinct

# A name in these folders stands for an open stream, even when a regular file is behind it.
_STREAM_FOLDERS = (Path("/dev"), Path("/dev/fd"), Path("/proc/self/fd"))


@contextmanager
def open_output(path: str | Path) -> Iterator[BinaryIO]:
    """Open `path` for bytes, compressed if its suffix says so; "-" is standard output.

    A regular file appears only if the block succeeds.
    """
    with open_outputs([path]) as (stream,):
        yield stream


@contextmanager
def open_outputs(paths: Sequence[str | Path]) -> Iterator[list[BinaryIO]]:
    """Open files that belong together. All appear or none, and even SIGKILL leaves no new one beside an old one."""
    check_distinct(outputs=paths)
    drafts: dict[Path, Path] = {}  # to their targets
    try:
        with ExitStack() as stack:
            streams = []
            for path in paths:
                pack = PACKERS.get(Path(path).suffix.lower(), nullcontext)
                streams.append(stack.enter_context(pack(stack.enter_context(_writing(path, drafts)))))
            yield streams
        try:
            _publish(drafts)
        finally:
            _publish(drafts)  # what Ctrl-C or `kill` has cut short
    finally:
        for draft in drafts:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: str | Path, drafts: dict[Path, Path]) -> Iterator[BinaryIO]:
    """A stream is written in place. A regular file is written as a draft, which is added to `drafts`."""
    file = Path(path)
    if str(path) in ("-", "/dev/stdout"):
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif file.parent in _STREAM_FOLDERS or (file.exists() and not file.is_file()):
        with _open(file, append=True, name=path) as stream:
            yield stream
    else:
        target = Path(os.path.realpath(path))  # write through a symlink, not over it
        if target.exists() and not os.access(target, os.W_OK):
            raise UserError(f"cannot write {path}: the file is read-only. Choose another output, or remove it.")
        draft = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.partial")
        with _open(draft, append=False, name=path) as stream:
            drafts[draft] = target
            if target.exists():
                shutil.copymode(target, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())


def _publish(drafts: dict[Path, Path]) -> None:
    """No rename covers several files. So all old ones but the first go, before the first is replaced."""
    waiting = [draft for draft in drafts if draft.exists()]
    for draft in waiting[1:]:
        drafts[draft].unlink(missing_ok=True)
    for draft in waiting:
        draft.replace(drafts[draft])


@contextmanager
def replacing_folder(folder: Path, replaceable: Callable[[Path], bool]) -> Iterator[Path]:
    """Yield an empty folder that then takes the place of `folder`, which must be absent, empty, or `replaceable`."""
    folder = folder.resolve()
    if folder.exists() and (folder.is_file() or (any(folder.iterdir()) and not replaceable(folder))):
        raise UserError(f"{folder} holds more than an exported model, and would be replaced. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        draft, earlier = Path(scratch, "new"), Path(scratch, "old")
        draft.mkdir()
        yield draft
        try:
            if folder.exists():
                folder.rename(earlier)
            draft.rename(folder)
        finally:
            if earlier.exists() and not folder.exists():
                earlier.rename(folder)


def _open(path: Path, *, append: bool, name: str | Path) -> BinaryIO:
    try:
        return path.open("ab" if append else "xb")
    except OSError as error:
        raise UserError(f"cannot write {name}: {error.strerror}. Name a file in a writable folder.") from None
