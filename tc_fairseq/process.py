"""What a command changes in its own process when it starts. Importing us, or loading a model, changes none of it."""

import ctypes
import logging
import os
import platform
import sys
from types import TracebackType

from tc_fairseq.errors import UserError

M_MXFAST, M_TRIM_THRESHOLD, M_TOP_PAD, M_MMAP_MAX = 1, -1, -2, -4
KERNELS_KEPT = 128  # those of a few steps and an encoder


def start_command() -> None:
    tune_memory()
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it would report each retry
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)  # it would miss CUDA on a CPU
    earlier_hook = sys.excepthook

    def show_error(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, UserError):  # which says all that there is to say: a traceback would bury it
            print(f"error: {error}", file=sys.stderr)
        else:
            earlier_hook(kind, error, traceback)

    sys.excepthook = show_error


def tune_memory() -> None:
    """Make the process keep the memory that it frees, which is faster on a CPU. Call it before the first model runs."""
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


def release_free_memory() -> None:
    """Return to the system what loading a model has freed. Other threads, which run the model, could not reuse it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
