"""A network made ready on each device, for workers to borrow."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any

import torch
from torch import nn

from tc_fairseq.checkpoints.checkpoint import SavedModel
from tc_fairseq.errors import UserError
from tc_fairseq.inference.compiling import compile_decoder
from tc_fairseq.nn.precision import freeze_for_decoding
from tc_fairseq.process import release_free_memory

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


class Replicas:
    """One worker for each of several devices; a single CPU is shared by a worker for each core."""

    def __init__(
        self, model: SavedModel, devices: list[torch.device], precision: str, ratio: float, *, compiled: bool
    ) -> None:
        def freeze(device: torch.device, part: nn.Module) -> None:
            self.precision = freeze_for_decoding(part.to(device), precision)

        workers = cpu_workers() if devices == [torch.device("cpu")] else 1  # for each device
        replicas = [(model.network(partial(freeze, device)), device) for device in devices]
        for network, device in replicas:
            freeze(device, network)
            network.encoder.ratio = ratio
            if compiled:
                compile_decoder(network, model, self.precision, workers)
        release_free_memory()
        replicas *= workers
        self.count = len(replicas)
        self._idle: SimpleQueue[tuple[Any, torch.device]] = SimpleQueue()
        for replica in replicas:
            self._idle.put(replica)

    @contextmanager
    def borrowed(self) -> Iterator[tuple[Any, torch.device]]:
        replica = self._idle.get()
        try:
            with torch.inference_mode():
                yield replica
        finally:
            self._idle.put(replica)
