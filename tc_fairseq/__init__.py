"""Text compression-aided Transformer encoding for fairseq."""

import sys
from pathlib import Path
from typing import Any


def load(folder: str | Path, *, precision: str = "auto", device: str | None = None) -> Any:
    """Open a model folder. By default it runs on every GPU, if any.

    A `Model` can `compress` or `translate`. A `Reader` can `answer`, `choose` or `infer`.
    """
    from tc_fairseq.hub.model import Model
    from tc_fairseq.hub.reader import Reader
    from tc_fairseq.hub.reader_folder import holds_reader

    return (Reader if holds_reader(Path(folder)) else Model)(folder, precision=precision, device=device)


def register() -> None:
    """Add our tasks, architectures, criterion and optimiser to fairseq."""
    import tc_fairseq.tasks.plugin  # noqa: F401


# As under --user-dir. Otherwise nothing heavy is imported, so that light commands start at once.
if "fairseq" in sys.modules:
    register()
