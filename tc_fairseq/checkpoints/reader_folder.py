"""The settings of a reader's model folder."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from tc_fairseq.checkpoints.folder import SETTINGS_FILE, FolderSettings
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.config import ARCHITECTURE


@dataclass(frozen=True, kw_only=True)
class ReaderSettings(FolderSettings):
    is_reader: ClassVar[bool] = True

    encoder: str
    manner: str
    compressor: str | None  # a folder inside this one, or a baseline
    null_threshold: float | None  # a span reader abstains where the null odds exceed it; None always answers

    def __post_init__(self) -> None:
        if not isinstance(self.null_threshold, int | float | None):
            raise UserError(f"null_threshold in {SETTINGS_FILE} is {self.null_threshold!r}. Give a number, or null.")


def holds_reader(folder: Path) -> bool:
    try:
        return json.loads((folder / SETTINGS_FILE).read_bytes())["architecture"] == ARCHITECTURE
    except OSError, ValueError, KeyError, TypeError, RecursionError:
        return False
