"""Make torch, fairseq and tc_fairseq find the simulated GPU."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace
from typing import Any
from unittest import mock

import torch

from simulated_gpu.functions import Functions
from simulated_gpu.graphs import captured
from simulated_gpu.operators import Operators
from simulated_gpu.state import GPU, is_on_gpu, wait
from tc_fairseq.nn import graphs

NAME, MEMORY = "a simulated GPU", 2**36
# What the functions of torch.cuda return.
ANSWERS = {
    "is_available": True,
    "is_bf16_supported": True,
    "device_count": 1,
    "current_device": 0,
    "get_device_capability": (9, 0),
    "get_device_name": NAME,
    "get_device_properties": SimpleNamespace(name=NAME, major=9, minor=0, total_memory=MEMORY),
    "mem_get_info": (MEMORY, MEMORY),
    "max_memory_allocated": 0,
    **dict.fromkeys(("set_device", "empty_cache", "reset_peak_memory_stats")),
    **dict.fromkeys(("manual_seed", "manual_seed_all", "get_rng_state", "set_rng_state")),  # the CPU's generator serves
}


@contextmanager
def simulated_gpu() -> Iterator[None]:
    """In this thread, and in those that it starts."""
    replacements: list[tuple[object, str, object]] = [
        *((torch.cuda, name, _returning(answer)) for name, answer in ANSWERS.items()),
        (torch.cuda, "synchronize", lambda device=None: wait("synchronize")),
        (torch.accelerator, "current_accelerator", _returning(None)),  # so that nothing pins memory or asks a stream
        (torch, "is_autocast_enabled", _asking_for_cpu(torch.is_autocast_enabled)),
        (torch, "get_autocast_dtype", _asking_for_cpu(torch.get_autocast_dtype)),
        (torch.autocast, "__init__", _cpu_autocast),
        (torch._C, "_group_tensors_by_device_and_dtype", _grouped),
        (threading.Thread, "run", _run_thread),
        (graphs, "captured", captured),
    ]
    with ExitStack() as stack, Functions(), Operators():
        for replacement in replacements:
            stack.enter_context(mock.patch.object(*replacement))
        yield


def _returning(answer: object) -> Callable[..., object]:
    return lambda *args, **kwargs: answer


def _asking_for_cpu(question: Callable[[str], object]) -> Callable[..., object]:
    return lambda device_type="cuda": question("cpu")


def _cpu_autocast(
    self: Any, device_type: str, dtype: Any = None, *args: Any, original: Any = torch.autocast.__init__, **kwargs: Any
) -> None:
    original(self, "cpu", dtype or torch.float16, *args, **kwargs)


def _grouped(*args: Any, original: Any = torch._C._group_tensors_by_device_and_dtype) -> dict[Any, Any]:
    """Optimisers and the gradient's norm learn their tensors' device from here."""
    groups = original(*args).items()
    return {(GPU if is_on_gpu(group[0][0][0]) else device, dtype): group for (device, dtype), group in groups}


def _run_thread(self: threading.Thread, original: Any = threading.Thread.run) -> None:
    with Functions(), Operators():
        original(self)
