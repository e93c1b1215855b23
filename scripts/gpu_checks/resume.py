"""A training on all GPUs that is stopped and restarted, against an unbroken one."""

import subprocess
from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import torch
from benchmarking.training import logged_spans

from gpu_checks.device import Device
from gpu_checks.report import Finding, Report, attempted
from gpu_checks.toys import prepare
from tc_fairseq.checkpoints.checkpoint import Checkpoint

SYSTEM, STOP, END = "etc_pipeline", 15, 30  # the second half crosses the end of an epoch
LOSS_TOLERANCE, WEIGHT_TOLERANCE = 0.005, 0.03  # not 0, since a GPU adds gradients in no fixed order
SECONDS_ALLOWED = 300  # ranks that cannot meet would wait for half an hour


def start(pool: Executor, device: Device, scratch: Path) -> Callable[[Report], None]:
    names = [SYSTEM, str(device.gpus)]
    row = pool.submit(attempted, names, partial(_compare, device, scratch))
    return lambda report: report.table(
        "Resuming",
        ["System", "GPUs", "Loss", "Allowed", "Weights", "Allowed"],
        [row.result()],
        f"Stopped at update {STOP} of {END}, with dropout, in the default precision. The greatest difference from an "
        "unbroken run's logged losses; and the distance from its weights, over that which they moved after the stop.",
    )


def _compare(device: Device, scratch: Path) -> Finding:
    arguments = [*prepare(SYSTEM, scratch), "--lr", 1e-3, "--adam-eps", 1e-3, "--no-epoch-checkpoints"]

    def train(name: str, updates: int) -> tuple[list[float], torch.Tensor]:
        more = ["--save-dir", scratch / name, "--max-update", updates, "--log-format", "json", "--log-interval", 1]
        run = subprocess.run(
            device.fairseq_train(*arguments, *more), capture_output=True, text=True, timeout=SECONDS_ALLOWED
        )
        if run.returncode:
            raise RuntimeError(f"fairseq-train failed:\n{run.stderr}")
        weights = Checkpoint(scratch / name / "checkpoint_last.pt").model().weights
        losses = [float(span["loss"]) for span in logged_spans(run.stdout)]
        return losses, torch.cat([weight.flatten().float() for weight in weights.values()])

    with ThreadPoolExecutor(1) as beside:
        unbroken = beside.submit(train, "unbroken", END)
        first_losses, at_stop = train("stopped", STOP)
        last_losses, weights = train("stopped", END)
    losses, expected = unbroken.result()
    loss = float((torch.tensor(first_losses + last_losses) - torch.tensor(losses)).abs().max())
    distance = float((weights - expected).norm() / (expected - at_stop).norm())
    figures = [f"{figure:.3f}" for figure in (loss, LOSS_TOLERANCE, distance, WEIGHT_TOLERANCE)]
    return Finding(figures, loss <= LOSS_TOLERANCE and distance <= WEIGHT_TOLERANCE)
