"""Average the last checkpoints of a training."""

import re
from collections.abc import Sequence
from pathlib import Path

import torch

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel
from tc_fairseq.errors import UserError
from tc_fairseq.text.vocabulary import Vocabulary


def last_checkpoints(save_dir: Path, count: int) -> list[Path]:
    """The newest checkpoints of a training, by update if it saved by update, and else by epoch."""
    for pattern in (r"checkpoint_\d+_(\d+)\.pt", r"checkpoint(\d+)\.pt"):
        numbered = sorted((int(m[1]), path) for path in save_dir.iterdir() if (m := re.fullmatch(pattern, path.name)))
        if numbered:
            break
    found = [path for _, path in numbered]
    last = save_dir / "checkpoint_last.pt"
    # fairseq numbers no checkpoint where a training stops between two saves.
    if last.exists() and (not found or _updates(last) > _updates(found[-1])):
        found.append(last)
    if not found:
        raise UserError(f"{save_dir} holds no checkpoint. Name the --save-dir of a training.")
    if len(found) < count:
        raise UserError(
            f"--last {count} asks for more checkpoints than the {len(found)} in {save_dir}. "
            f"Give --last {len(found)}, or train with a smaller --save-interval-updates."
        )
    return found[-count:]


def averaged(
    newest: Checkpoint, others: Sequence[Path], vocabularies: tuple[Vocabulary, Vocabulary] | None = None, *, ema: bool
) -> SavedModel:
    model = newest.model(vocabularies, ema=ema)
    if not others:
        return model
    sums = {name: tensor.to(torch.float64, copy=True) for name, tensor in model.weights.items()}
    for path in others:
        other = Checkpoint(path).model(vocabularies, ema=ema)
        if _identity(other) != _identity(model):
            raise UserError(f"{path} and {newest.path} are different models. Average checkpoints of one training.")
        for name, tensor in other.weights.items():
            sums[name] += tensor
    return SavedModel(model.spec, {name: total / (len(others) + 1) for name, total in sums.items()})


def _updates(path: Path) -> int:
    return Checkpoint(path, mapped=True).updates


def _identity(model: SavedModel) -> object:
    """What two models must share for their mean to be one. Options such as dropout may differ."""
    return model.spec.to_state() | {"config": None}, {name: tensor.shape for name, tensor in model.weights.items()}
