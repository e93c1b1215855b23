"""Run a function of batches over a stream of lines: in order, in bounded memory, on all cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import batched

import torch

WINDOW_BATCHES = 16  # this many batches' worth of lines are sorted by length together


def in_batches[Item, Result](
    work: Callable[[list[Item]], Sequence[Result]],
    items: Iterable[Item],
    *,
    length: Callable[[Item], int],
    batch_size: int,
    batch_tokens: int,
    workers: int,
    least: int = 1,  # items a batch, whatever their tokens
) -> Iterator[Result]:
    """The workers share torch's threads out. With `batch_size` 1, each line is answered at once."""
    if batch_size == 1:
        for item in items:
            yield from work([item])
        return

    threads = torch.get_num_threads()
    pool = ThreadPoolExecutor(workers, initializer=_use_threads, initargs=(max(1, threads // workers),))
    windows: deque[list[tuple[list[int], Future[Sequence[Result]]]]] = deque()
    try:
        for window in batched(items, batch_size * WINDOW_BATCHES, strict=False):
            size = min(batch_size, -(-len(window) // workers))
            batches = _by_length([length(item) for item in window], size, batch_tokens, least)
            windows.append([(batch, pool.submit(work, [window[index] for index in batch])) for batch in batches])
            if len(windows) > 1:  # the workers have the next window while this one is written
                yield from _in_order(windows.popleft())
        while windows:
            yield from _in_order(windows.popleft())
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _use_threads(count: int) -> None:
    torch.get_num_threads()  # a thread's first call resets its count, so that call comes first
    torch.set_num_threads(count)


def _by_length(lengths: list[int], batch_size: int, batch_tokens: int, least: int) -> Iterator[list[int]]:
    """Longest first, so that the workers end on short batches, at about the same time."""
    order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = min(batch_size, max(least, batch_tokens // (lengths[order[start]] + 1)))
        yield order[start : start + size]
        start += size


def _in_order[Result](window: list[tuple[list[int], Future[Sequence[Result]]]]) -> list[Result]:
    results = {index: result for batch, future in window for index, result in zip(batch, future.result(), strict=True)}
    return [results[index] for index in range(len(results))]
