"""fairseq's Trainer in this process, an update at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq import checkpoint_utils, options, tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.logging import metrics
from fairseq.trainer import Trainer

import tc_fairseq
from gpu_checks.toys import BATCH, BATCHES
from tc_fairseq.checkpoints.export import export

# Without momentum, Adam's first moment is the gradient as the optimiser got it: unscaled and clipped. A large epsilon
# keeps the rounding of a tiny gradient from becoming a whole step.
SETTINGS = [
    *("--dropout", 0, "--adam-betas", "(0.0,0.98)", "--adam-eps", 1e-3, "--lr", 4e-3, "--clip-norm", 1),
    *("--fp16-init-scale", 8, "--distributed-world-size", 1),
]


class Update(NamedTuple):
    loss: float
    norm: float  # of the gradient, before it is clipped
    gradient: np.ndarray


class Training:
    def __init__(self, arguments: Sequence[object], folder: Path) -> None:
        tc_fairseq.register()
        words = list(map(str, [*SETTINGS, *arguments, "--save-dir", folder]))
        cfg = convert_namespace_to_omegaconf(options.parse_args_and_arch(options.get_training_parser(), words))
        metrics.reset()
        utils.set_torch_seed(cfg.common.seed)
        folder.mkdir(exist_ok=True)
        task = tasks.setup_task(cfg.task)
        self.trainer = Trainer(cfg, task, task.build_model(cfg.model), task.build_criterion(cfg.criterion))
        checkpoint_utils.load_checkpoint(cfg.checkpoint, self.trainer)
        self.trainer.begin_epoch(1)
        self.folder, self.dataset = folder, task.dataset("train")

    def next_batch(self) -> Any:
        """In the order of the data, where fairseq would sort by length and so give each batch another shape."""
        first = self.trainer.get_num_updates() % BATCHES * BATCH
        return self.dataset.collater([self.dataset[row] for row in range(first, first + BATCH)])

    def update(self) -> Update:
        with metrics.aggregate() as logged:
            if self.trainer.train_step([self.next_batch()], raise_oom=True) is None:
                raise OverflowError("fairseq skipped the update, because its gradient overflowed.")
        state = self.trainer.optimizer.optimizer.state
        moments = [state.get(each, {}).get("exp_avg", torch.zeros_like(each)) for each in self.trainer.optimizer.params]
        gradient = torch.cat([moment.flatten() for moment in moments]).cpu().numpy()
        return Update(float(logged["loss"].avg), float(logged["gnorm"].avg), gradient)

    def exported(self) -> Path:
        self.trainer.consolidate_optimizer()
        self.trainer.save_checkpoint(str(self.folder / "trained.pt"), {"train_iterator": {"epoch": 1}})
        export([self.folder / "trained.pt"]).write(self.folder / "model")
        return self.folder / "model"
