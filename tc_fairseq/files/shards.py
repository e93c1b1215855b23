"""Share the work on one file among any number of processes, on any nodes, and keep what is done across kills.

The file is cut into shards. Whoever holds a shard's lock does it, and a lock goes with its process.
"""

import fcntl
import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import batched
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines

SHARD_LINES = 50_000


def digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def in_shards(
    work: Callable[[Sequence[str], int], Iterable[str]], source: Path, folder: Path, settings: Mapping[str, object]
) -> Iterator[str]:
    """Yield the results for all of `source`. `work` gets a shard and its number, from 1."""
    _claim(folder, json.dumps({"input": digest(source), "lines": SHARD_LINES, **settings}))

    def finish(shard: Sequence[str], number: int, *, wait: bool) -> Path:
        path = folder / f"{number:06}"
        with _locked(path, wait=wait):
            if not path.exists():
                write_lines(path, work(shard, number))
        return path

    for number, shard in enumerate(batched(read_lines(source), SHARD_LINES, strict=False), 1):
        with suppress(BlockingIOError):
            finish(shard, number, wait=False)
    for number, shard in enumerate(batched(read_lines(source), SHARD_LINES, strict=False), 1):
        results = list(read_lines(path := finish(shard, number, wait=True)))
        if len(results) != len(shard):
            raise UserError(f"{path} has {len(results):,} lines for {len(shard):,} of input. Remove it, and run again.")
        yield from results


def _claim(folder: Path, settings: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    record = folder / "settings"
    with _locked(record, wait=True):
        if not record.exists():
            if any(path.name.isdigit() for path in folder.iterdir()):
                raise UserError(f"{folder} holds files of something else. Give --shards a new folder.")
            write_lines(record, [settings])
        elif record.read_text(encoding="utf-8").strip() != settings:
            raise UserError(f"{folder} holds shards of another input, model or setting. Give --shards a new folder.")


@contextmanager
def _locked(path: Path, *, wait: bool) -> Iterator[None]:
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        yield
