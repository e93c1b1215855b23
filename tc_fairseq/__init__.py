"""Text compression-aided Transformer encoding for fairseq."""

import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tc_fairseq.hub.model import Model
    from tc_fairseq.hub.reader import Reader

__all__ = ["Model", "Reader", "load", "register"]


def load(folder: str | Path, *, precision: str = "auto", device: str | None = None) -> Any:
    """Open a model folder. By default it runs on every GPU, if any.

    A `Model` can `compress` or `translate`. A `Reader` can `answer`, `choose` or `infer`. Only the folder tells
    which it is: for a type checker, call that class in the same way.
    """
    from tc_fairseq.hub.reader_folder import holds_reader

    kind = __getattr__("Reader" if holds_reader(Path(folder)) else "Model")
    return kind(folder, precision=precision, device=device)


def __getattr__(name: str) -> Any:
    """The two classes need torch, so they are imported on first use."""
    if name not in ("Model", "Reader"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"tc_fairseq.hub.{name.lower()}"), name)


def register() -> None:
    """Add our tasks, architectures, criterion and optimiser to fairseq."""
    import tc_fairseq.tasks.plugin  # noqa: F401


# As under --user-dir. Otherwise nothing heavy is imported, so that light commands start at once.
if "fairseq" in sys.modules:
    register()
