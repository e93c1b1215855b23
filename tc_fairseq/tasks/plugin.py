"""Importing this registers everything with fairseq, and readies the process for it."""

import sys
import warnings
from types import TracebackType

import tc_fairseq.criterions.joint
import tc_fairseq.models.registry
import tc_fairseq.optim.fused_adamw
import tc_fairseq.tasks.compression
import tc_fairseq.tasks.reader_compression
import tc_fairseq.tasks.reading
import tc_fairseq.tasks.translation  # noqa: F401
from tc_fairseq.checkpoints.checkpoint import allow_fairseq_checkpoints
from tc_fairseq.errors import UserError

_earlier_hook = sys.excepthook


def _show_error(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
    """A UserError says all that there is to say, and a traceback would bury it."""
    if isinstance(error, UserError):
        print(f"error: {error}", file=sys.stderr)
    else:
        _earlier_hook(kind, error, traceback)


sys.excepthook = _show_error
allow_fairseq_checkpoints()
# What fairseq's own use of torch and Hydra would print in every run.
warnings.filterwarnings("ignore", message=r"`torch\.cuda\.amp\.autocast|'pin_memory' argument is set as true")
warnings.filterwarnings("ignore", message=r"(?s).*(hydra\.cc/docs|hydra\.experimental|version_base)")
