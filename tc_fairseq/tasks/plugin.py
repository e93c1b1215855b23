"""Importing this registers everything with fairseq."""

import sys
import warnings
from pathlib import Path

import torch

import tc_fairseq.criterions.joint
import tc_fairseq.models.registry
import tc_fairseq.optim.fused_adamw
import tc_fairseq.tasks.compression
import tc_fairseq.tasks.reader_compression
import tc_fairseq.tasks.reading
import tc_fairseq.tasks.translation  # noqa: F401
from tc_fairseq.checkpoints.checkpoint import PLAIN_DATA
from tc_fairseq.process import start_command

torch.serialization.add_safe_globals(PLAIN_DATA)  # without which fairseq cannot read its own checkpoints

# --user-dir is all that we see of a fairseq command's start. Its spawned ranks have the same argv.
if (program := Path(sys.argv[0])).name.startswith("fairseq-") or program.parent.name == "fairseq_cli":
    start_command()
    # What fairseq's own use of torch and Hydra would print in every run.
    warnings.filterwarnings("ignore", message=r"`torch\.cuda\.amp\.autocast|'pin_memory' argument is set as true")
    warnings.filterwarnings("ignore", message=r"(?s).*(hydra\.cc/docs|hydra\.experimental|version_base)")
