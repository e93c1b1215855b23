"""Apply a function to a stream of lines on every core: in order, and in bounded memory."""

import multiprocessing
import os
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import batched, chain
from threading import Thread

lazy from joblib import cpu_count

BLOCK_LINES = 2000

_function: Callable[[str], str]  # in a worker


def in_processes(function: Callable[[str], str], lines: Iterable[str], workers: int | None = None) -> Iterator[str]:
    """The first block is done here, so a short text starts no process, and the workers inherit what it has loaded."""
    blocks = batched(lines, BLOCK_LINES, strict=False)
    yield from map(function, next(blocks, ()))
    if not (second := next(blocks, None)):
        return
    workers = workers or cpu_count()
    pending: deque[Future[list[str]]] = deque()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (function,)) as pool:
        for block in chain([second], blocks):
            pending.append(pool.submit(_apply, block))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()


def _start(function: Callable[[str], str]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker that outlived a killed parent would wait for ever, and keep a recipe's lock."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _apply(block: Iterable[str]) -> list[str]:
    return list(map(_function, block))
