"""Tell one model from another by its files."""

import hashlib
from pathlib import Path

from tc_fairseq.files.shards import digest


def fingerprint(folder: Path) -> str:
    """A hash of every file of a model, its bundled compressor's included. It is the same wherever the folder lies."""
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    listing = [(str(name), digest(folder / name)) for name in files if not any(p.startswith(".") for p in name.parts)]
    return hashlib.sha256(repr(listing).encode()).hexdigest()
