"""Text compression-aided Transformer encoding for fairseq."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

lazy from tc_fairseq.checkpoints.settings import ReaderSettings, Settings
lazy from tc_fairseq.inference.loading import is_hugging_face
lazy from tc_fairseq.inference.model import Model
lazy from tc_fairseq.inference.reader import Reader
lazy from tc_fairseq.process import tune_memory

__all__ = ["Model", "Reader", "load", "register", "tune_memory"]


def load(
    folder: str | Path,
    *,
    precision: str = "auto",
    device: str | None = None,
    pair: str | None = None,
    compile: bool = False,
) -> Any:
    """Open a model folder or a Hugging Face model. By default it runs on every GPU, if any.

    A `Model` can `compress` or `translate`. A `Reader` can `answer`, `choose` or `infer`. Only the folder tells
    which it is: for a type checker, call that class in the same way.
    """
    if not (pair or compile or is_hugging_face(folder)) and isinstance(Settings.read(Path(folder)), ReaderSettings):
        return Reader(folder, precision=precision, device=device)
    return Model(folder, precision=precision, device=device, pair=pair, compile=compile)


def register() -> None:
    """Add our tasks, architectures, criterion and optimiser to fairseq."""
    import_module("tc_fairseq.tasks.plugin")


# As under --user-dir. Otherwise nothing heavy is imported, so that light commands start at once.
if "fairseq" in sys.modules:
    register()
