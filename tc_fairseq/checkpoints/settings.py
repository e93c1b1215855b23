"""A model folder's config.json: what the model is, and the defaults that a user may edit."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from tc_fairseq.backbone.itc import WORTH_KEEPING
from tc_fairseq.checkpoints.migrations import FORMAT, check_format
from tc_fairseq.errors import UserError
from tc_fairseq.files.records import read_json
from tc_fairseq.networks.readers.config import ARCHITECTURE

SETTINGS_FILE = "config.json"


@dataclass(frozen=True, kw_only=True)
class Settings:
    format: int = FORMAT
    task: str
    architecture: str
    parameters: int = 0  # counted when the folder is written
    ratio: float
    split_sentences: bool | None = None  # take a line sentence by sentence? None: yes, unless it has --paragraphs
    fill: bool = False  # whether a compressor that selects words spends its whole budget
    keep_above: float = WORTH_KEEPING  # if it does not, the fertility at which it stops

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Called on a subclass, it refuses a folder of the other kind."""
        try:
            values = read_json(folder / SETTINGS_FILE)
            version = int(values["format"])
        except ValueError, KeyError, TypeError:
            problem = "is not a model folder" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Make one from checkpoints with `tc-fairseq export`.") from None
        check_format(version, folder)
        kind = ReaderSettings if values.get("architecture") == ARCHITECTURE else Seq2SeqSettings
        try:
            settings = kind(**values)
        except TypeError as error:
            raise UserError(f"{folder / SETTINGS_FILE} has other keys than were exported: {error}.") from None
        if isinstance(settings, cls):
            return settings
        if kind is ReaderSettings:
            raise UserError(f"{folder} is a reader. Use it with `predict`.")
        raise UserError(f"{folder} is no reader. Use it with `compress` or `translate`.")

    def write(self, folder: Path) -> None:
        (folder / SETTINGS_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True, kw_only=True)
class Seq2SeqSettings(Settings):
    subwords: str | None  # a file of the folder; None where words are not split
    beam: int
    length_penalty: float  # fairseq's --lenpen for a translator, Eq. 5's alpha for a compressor
    search: dict[str, Any] = field(default_factory=dict)  # further fields of SearchOptions
    moses: list[str] | None = None  # the source and target languages, if the model reads and writes Moses' tokens


@dataclass(frozen=True, kw_only=True)
class ReaderSettings(Settings):
    encoder: str
    manner: str
    compressor: str | None  # a folder inside this one, or a baseline
    null_threshold: float | None  # a span reader abstains where the null odds exceed it; None always answers

    def __post_init__(self) -> None:
        if not isinstance(self.null_threshold, int | float | None):
            raise UserError(f"null_threshold in {SETTINGS_FILE} is {self.null_threshold!r}. Give a number, or null.")
