"""How the process holds memory."""

import ctypes
import functools
import os
import platform
from collections.abc import Callable
from typing import Any

from torch.overrides import TorchFunctionMode

M_MXFAST, M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX = 1, -1, -2, -4
KERNELS_KEPT = 24  # about one step's worth


@functools.cache
def tune_memory() -> None:
    # oneDNN compiles a kernel for each shape. Few batches share one, and by default they pile up to gigabytes.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, str(KERNELS_KEPT))
    # By default glibc returns every large tensor to the system, and the next one faults its pages in again.
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_MAX, 0)
        libc.mallopt(M_TRIM_THRESHOLD, 2**31 - 1)
        libc.mallopt(M_TOP_PAD, 2**26)
        libc.mallopt(M_MXFAST, 0)  # small blocks that are kept for reuse stop the free space around them from merging


class WithoutInitialisation(TorchFunctionMode):
    """Build a network whose weights are about to be loaded: no random numbers are drawn, which takes seconds."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__.endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))
