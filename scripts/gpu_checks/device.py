"""What is checked: the GPUs of this machine, or a stand-in."""

from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

import torch
from benchmarking.measuring import command_line


class Device(NamedTuple):
    simulated: bool

    @property
    def name(self) -> str:
        return "cpu" if self.simulated else "cuda:0"

    @property
    def count(self) -> int:
        return 1 if self.simulated else torch.cuda.device_count()

    def description(self) -> str:
        return "The CPU" if self.simulated else f"{self.count} x {torch.cuda.get_device_name()}"

    def in_use(self) -> AbstractContextManager[object]:
        return nullcontext()

    def fairseq_train(self, *arguments: object) -> list[str]:
        return command_line("fairseq-train", *arguments)
