"""Text compression-aided Transformer encoding for fairseq."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tc_fairseq.hub.model import Model


def load(folder: str | Path, *, precision: str = "auto", device: str | None = None) -> "Model":
    """Open a model folder, to `compress` or `translate` with it. By default it runs on every GPU, if any."""
    from tc_fairseq.hub.model import Model

    return Model(folder, precision=precision, device=device)


def register() -> None:
    """Add our tasks, architectures, criterion and optimiser to fairseq."""
    import tc_fairseq.tasks.plugin  # noqa: F401


# As under --user-dir. Otherwise nothing heavy is imported, so that light commands start at once.
if "fairseq" in sys.modules:
    register()
