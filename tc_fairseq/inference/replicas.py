"""A network made ready on each device, for workers to borrow."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

import torch
from torch import nn

from tc_fairseq.errors import UserError
from tc_fairseq.nn.precision import freeze_for_decoding

MOST_CPU_WORKERS = 8  # more would queue for the interpreter lock; further cores go to each worker's own threads


def cpu_workers() -> int:
    """One worker a core is faster than all cores on one batch."""
    return min(torch.get_num_threads(), MOST_CPU_WORKERS)


def devices_named(names: str | None) -> list[torch.device]:
    """`names` are separated by commas. None stands for every GPU, or else the CPU."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    chosen = names.replace(" ", "").split(",") if names else gpus or ["cpu"]
    for name in chosen:
        if name not in ("cpu", *gpus) and f"{name}:0" not in gpus:
            raise UserError(f"this machine has no device {name!r}. Choose from {', '.join(['cpu', *gpus])}.")
    return list(map(torch.device, chosen))


class Replicas[Network: nn.Module]:
    """One worker for each of several devices; a single CPU is shared by a worker for each core."""

    def __init__(self, network: Network, devices: list[torch.device], precision: str) -> None:
        copies = [network, *(copy.deepcopy(network) for _ in devices[1:])]
        replicas = [(each.to(device), device) for each, device in zip(copies, devices, strict=True)]
        for each in copies:
            self.precision = freeze_for_decoding(each, precision)
        if devices == [torch.device("cpu")]:
            replicas *= cpu_workers()
        self.count = len(replicas)
        self._idle: SimpleQueue[tuple[Network, torch.device]] = SimpleQueue()
        for replica in replicas:
            self._idle.put(replica)

    @contextmanager
    def borrowed(self) -> Iterator[tuple[Network, torch.device]]:
        replica = self._idle.get()
        try:
            with torch.inference_mode():
                yield replica
        finally:
            self._idle.put(replica)
