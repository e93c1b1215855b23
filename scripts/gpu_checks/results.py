"""Losses, gradients and outputs on the device, against the CPU's in float32."""

import logging
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
import torch
from benchmarking.measuring import isolated

from gpu_checks.decoding import Output, by_api, by_fairseq_generate
from gpu_checks.device import FIRST_GPU, Device
from gpu_checks.report import Finding, Report, Row, attempted, failed
from gpu_checks.toys import SYSTEMS, prepare
from gpu_checks.training import Training, Update
from tc_fairseq.networks.architectures import ARCHITECTURES

COMPARED_UPDATES = 5  # enough for a shape to be captured and replayed
ALL_UPDATES = 150  # a toy that has learnt something has few ties for rounding to decide
DECODED_BATCHES = 4


class TrainingFormat(NamedTuple):
    flags: Sequence[str]
    loss: float  # the greatest relative differences that pass
    gradient: float


class Agreement(NamedTuple):
    same_text: float  # the least share of lines
    score: float  # the greatest difference on those


TRAINING = {
    "float32": TrainingFormat(["--precision", "float32"], 1e-4, 1e-2),
    "default": TrainingFormat([], 2e-2, 0.3),
    "--fp16": TrainingFormat(["--fp16"], 5e-3, 0.15),
    "--amp": TrainingFormat(["--amp"], 5e-3, 0.15),
}
DECODING = {"float32": Agreement(0.98, 1e-3), "bfloat16": Agreement(0.7, 0.1), "float16": Agreement(0.9, 0.02)}
# Flags of fairseq-generate: those of the search, and those that only the device gets.
GENERATING: dict[str, tuple[list[object], list[object], Agreement]] = {
    "`fairseq-generate --fp16`": ([], ["--fp16"], DECODING["float16"]),
    "fairseq's diverse beam": (["--beam", 4, "--diverse-beam-groups", 2], [], DECODING["float32"]),
}


def start(pool: Executor, device: Device, scratch: Path, systems: Sequence[str]) -> Callable[[Report], None]:
    """A process for each system, since one error of CUDA's fails all that follows it."""
    running = {name: pool.submit(isolated, f"{__name__}.rows_of", name, device, scratch / name) for name in systems}

    def finish(report: Report) -> None:
        training: list[Row] = []
        decoding: list[Row] = []
        for name, future in running.items():
            error = future.exception()
            trained, decoded = ([failed([name], error)], []) if error else future.result().result
            training += trained
            decoding += decoded
        report.table(
            "Training against the CPU",
            ["System", "Precision", "Loss", "Allowed", "Gradient", "Allowed"],
            training,
            f"The greatest relative differences from the CPU in float32, over {COMPARED_UPDATES} updates of one shape "
            "without dropout. The default precision is bfloat16 where the GPU has it.",
        )
        report.table(
            "Decoding against the CPU",
            ["System", "Precision or search", "Same text", "Needed", "Score", "Allowed"],
            decoding,
            "The CPU runs in float32. Score: the 90th percentile of the difference on lines with the same text, "
            "relative where the score is beyond 1.",
        )

    return finish


def without_gpu() -> AbstractContextManager[object]:
    """fairseq takes the gradient's norm on a GPU even under --cpu."""
    return mock.patch.object(torch.cuda, "is_available", lambda: False)


def rows_of(name: str, device: Device, folder: Path) -> tuple[list[Row], list[Row]]:
    torch.set_num_threads(1)
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    toy = Comparison(name, device, folder)
    training = [attempted([name, key], partial(toy.trains, form)) for key, form in TRAINING.items()]
    decoding = [attempted([name, key], partial(toy.decodes, key, needed)) for key, needed in DECODING.items()]
    if SYSTEMS[name].searches:
        decoding += [attempted([name, key], partial(toy.generates, *how)) for key, how in GENERATING.items()]
    return training, decoding


class Comparison:
    """A system that has trained and decoded on the CPU. Each method does the same on the device."""

    def __init__(
        self, name: str, device: Device, folder: Path, *, updates: int = ALL_UPDATES, batches: int = DECODED_BATCHES
    ) -> None:
        self.system, self.arguments = SYSTEMS[name], prepare(name, folder)
        self.device, self.folder, self.batches = device, folder, batches
        with without_gpu():
            reference = Training([*self.arguments, *TRAINING["float32"].flags], folder / "cpu")
            self.updates = [reference.update() for _ in range(updates)][:COMPARED_UPDATES]
            self.model = reference.exported()
            self.outputs = by_api(self.model, "cpu", "float32", batches)

    def trains(self, form: TrainingFormat) -> Finding:
        with self.device.in_use():
            training = Training([*self.arguments, *form.flags], self.folder / "device")
            return compare_updates([training.update() for _ in self.updates], self.updates, form)

    def decodes(self, precision: str, needed: Agreement) -> Finding:
        with self.device.in_use():
            return compare_outputs(by_api(self.model, FIRST_GPU, precision, self.batches), self.outputs, needed)

    def generates(self, search: list[object], more: list[object], needed: Agreement) -> Finding:
        task = ARCHITECTURES[self.system.arch][0]
        run = partial(by_fairseq_generate, self.model, self.folder / "data", task, self.batches, *search)
        with without_gpu():
            expected = run()
        with self.device.in_use():
            return compare_outputs(run(*more), expected, needed)


def compare_updates(found: Sequence[Update], expected: Sequence[Update], form: TrainingFormat) -> Finding:
    differences = [
        [np.linalg.norm(np.subtract(a, b)) / np.linalg.norm(b) for a, b in zip(ours, theirs, strict=True)]
        for ours, theirs in zip(found, expected, strict=True)
    ]
    loss, *of_gradient = np.max(differences, axis=0)
    gradient = np.max(of_gradient)
    figures = [f"{figure:.1e}" for figure in (loss, form.loss, gradient, form.gradient)]
    return Finding(figures, bool(loss <= form.loss and gradient <= form.gradient))


def compare_outputs(found: Sequence[Output], expected: Sequence[Output], needed: Agreement) -> Finding:
    """Not the greatest difference, because a line's score jumps where rounding makes ITC keep another word."""
    same = [(a, b) for (text, a), (other, b) in zip(found, expected, strict=True) if text == other]
    differences = [abs(a - b) / max(1, abs(b)) for a, b in same if a is not None and b is not None]
    share, score = len(same) / len(expected), np.percentile(differences or [0], 90)
    scores = [f"{score:.1e}", f"{needed.score:.1e}"] if differences else ["", ""]
    figures = [f"{share:.0%}", f"{needed.same_text:.0%}", *scores]
    return Finding(figures, bool(share >= needed.same_text and score <= needed.score))
