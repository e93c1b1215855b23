"""The hashes of a model folder's files: to tell one model from another, and a whole one from a damaged one."""

import hashlib
from pathlib import Path

from tc_fairseq.checkpoints.settings import SETTINGS_FILE
from tc_fairseq.files.shards import digest

HASHES_FILE = "SHA256SUMS"  # as `sha256sum` writes and checks it


def fingerprint(folder: Path) -> str:
    """A hash of every file of a model, its bundled compressor's included. It is the same wherever the folder lies."""
    return hashlib.sha256(repr([(name, digest(folder / name)) for name in files_of(folder)]).encode()).hexdigest()


def files_of(folder: Path) -> list[str]:
    """Hidden files, such as Git's, are no part of a model."""
    files = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return [name.as_posix() for name in files if not any(part.startswith(".") for part in name.parts)]


def write_hashes(folder: Path) -> None:
    """Of every file but the settings, which a user may edit."""
    names = [name for name in files_of(folder) if Path(name).name != SETTINGS_FILE and name != HASHES_FILE]
    (folder / HASHES_FILE).write_text("".join(f"{digest(folder / name)}  {name}\n" for name in names), encoding="utf-8")


def read_hashes(folder: Path) -> dict[str, str]:
    rows = (folder / HASHES_FILE).read_text(encoding="utf-8", errors="replace").splitlines()
    return {name: value for value, _, name in (row.partition("  ") for row in rows if row)}
