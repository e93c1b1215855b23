"""What is checked: the GPUs of this machine, or the simulated one."""

import sys
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import torch
from benchmarking.measuring import command_line
from simulated_gpu.simulation import simulated_gpu

FIRST_GPU = "cuda:0"


class Device(NamedTuple):
    simulated: bool

    def in_use(self) -> AbstractContextManager[object]:
        return simulated_gpu() if self.simulated else nullcontext()

    @property
    def gpus(self) -> int:
        return 1 if self.simulated else torch.cuda.device_count()

    def description(self) -> str:
        with self.in_use():
            return f"{self.gpus} x {torch.cuda.get_device_name()}"

    def fairseq_train(self, *arguments: object) -> list[str]:
        if self.simulated:
            return [sys.executable, "-m", "simulated_gpu", *map(str, arguments)]
        return command_line("fairseq-train", *arguments)
