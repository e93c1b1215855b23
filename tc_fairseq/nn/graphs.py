"""CUDA graphs. A GPU runs most of our kernels faster than Python can launch them, so repeated work is recorded once."""

import os
from collections import defaultdict
from collections.abc import Callable
from threading import Lock
from weakref import WeakKeyDictionary

import torch
from torch import nn

_LOCKS: defaultdict[torch.device, Lock] = defaultdict(Lock)  # torch cannot replay on a GPU while it records on it
_LATEST: WeakKeyDictionary[nn.Module, tuple[torch.cuda.Stream, torch.cuda.CUDAGraph]] = WeakKeyDictionary()


def are_wanted() -> bool:
    """A replay runs no Python, so hooks, breakpoints and code that reads a tensor's values need them off."""
    return os.environ.get("TC_FAIRSEQ_GRAPHS") != "0"


def captured[Outputs](function: Callable[[], Outputs], owner: nn.Module) -> Callable[[], Outputs]:
    """Record the kernels that `function` launches, without running them. Return a function that runs them.

    `function` must have run before in this thread, must not wait for the GPU, and must read only tensors that stay
    where they are. The graphs of one `owner` share their memory: use a replay's outputs before the next replay.
    """
    device = next(owner.parameters()).device
    stream, earlier = _LATEST.get(owner, (None, None))
    if stream is None or stream.device != device:
        stream, earlier = torch.cuda.Stream(device), None
    graph, lock, running = torch.cuda.CUDAGraph(), _LOCKS[device], torch.cuda.current_stream(device)
    with lock, torch.cuda.device(device), torch.cuda.stream(stream):
        # A recording begins by resetting the random generator's tensors, which replays on the other stream read.
        stream.wait_stream(running)
        with torch.inference_mode(False):  # a training must be able to write to those tensors too
            graph.capture_begin(pool=earlier.pool() if earlier else None, capture_error_mode="thread_local")
        try:
            outputs = function()
        finally:
            graph.capture_end()
        running.wait_stream(stream)
    _LATEST[owner] = stream, graph

    def replay() -> Outputs:
        with lock, torch.cuda.device(device):
            graph.replay()
        return outputs

    return replay


def has_room(device: torch.device) -> bool:
    """Graphs keep their memory. A training that fills half of the GPU has kernels too long to gain from them."""
    free, total = torch.cuda.mem_get_info(device)
    return free > total / 2
