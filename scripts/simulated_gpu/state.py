"""Which tensors are on the simulated GPU, and what each thread has asked of it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

GPU = torch.device("cuda:0")


class DeviceError(RuntimeError):
    """What CUDA would refuse."""


@dataclass
class Counts:
    """The names of what the host launched, and of what made it wait. The replay of a graph is one launch."""

    launches: list[str] = field(default_factory=list)
    waits: list[str] = field(default_factory=list)


class ThreadState(threading.local):
    def __init__(self) -> None:
        self.creates_on_gpu = False  # where an operator without inputs, such as `zeros`, puts its result
        self.recording: Any = None  # the graph that is being captured
        self.on_next_wait: list[Callable[[], object]] = []


thread = ThreadState()
_counting: list[Counts] = []


@contextmanager
def counted() -> Iterator[Counts]:
    """Count in all threads."""
    _counting.append(counts := Counts())
    try:
        yield counts
    finally:
        _counting.pop()


def launch(name: str) -> None:
    for counts in _counting:
        counts.launches.append(name)


def wait(name: str) -> None:
    if thread.recording is not None:
        raise DeviceError(f"{name} waits for the GPU, which a graph cannot record.")
    for counts in _counting:
        counts.waits.append(name)
    with on_plain_cpu():
        while thread.on_next_wait:
            thread.on_next_wait.pop(0)()


@contextmanager
def on_plain_cpu() -> Iterator[None]:
    """Work on the memory itself, unseen by the simulation, by autocast and by autograd."""
    with (
        torch._C.DisableTorchFunction(),
        torch._C._DisableTorchDispatch(),
        torch._C._DisableAutocast(),
        torch.inference_mode(),
    ):
        yield


def is_on_gpu(tensor: Tensor) -> bool:
    return getattr(_memory(tensor), "on_simulated_gpu", False)


def place(tensor: Tensor, *, on_gpu: bool) -> None:
    _memory(tensor).on_simulated_gpu = on_gpu


def tensors_in(*values: object) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_in(*value)


def _memory(tensor: Tensor) -> Any:
    """The storage, which all views share. A sparse tensor has none."""
    with torch._C.DisableTorchFunction():
        return tensor.untyped_storage() if tensor.layout == torch.strided else tensor
