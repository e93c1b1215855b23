"""The model folder: all that a model needs to work on plain text, wherever it is moved."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.hub.checkpoint import FORMAT, check_format
from tc_fairseq.text.subwords import Subwords

SETTINGS_FILE = "config.json"
COMPRESSOR_FOLDER = "compressor"


@dataclass(frozen=True, kw_only=True)
class Settings:
    format: int = FORMAT
    task: str
    architecture: str
    parameters: int
    subwords: str | None  # a file of the folder; None where words are not split
    ratio: float
    beam: int
    length_penalty: float  # fairseq's --lenpen for a translator, Eq. 5's alpha for a compressor

    @classmethod
    def read(cls, folder: Path) -> "Settings":
        try:
            values = json.loads((folder / SETTINGS_FILE).read_text(encoding="utf-8-sig"))
            version = int(values["format"])
        except (OSError, ValueError, KeyError, TypeError):
            problem = "is not a model folder" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Make one from checkpoints with `tc-fairseq export`.") from None
        check_format(version, folder)
        try:
            return cls(**values)
        except TypeError as error:
            raise UserError(f"{folder / SETTINGS_FILE} has other keys than were exported: {error}.") from None

    def read_subwords(self, folder: Path) -> Subwords | None:
        return Subwords.read(folder / self.subwords) if self.subwords else None

    def write(self, folder: Path) -> None:
        (folder / SETTINGS_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")
