"""The model folder: all that a model needs to work on plain text, wherever it is moved."""

import json
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

from tc_fairseq.checkpoints.checkpoint import (
    FORMAT,
    WEIGHTS_FILE,
    Checkpoint,
    check_format,
    portable_checkpoint,
    save_checkpoint,
)
from tc_fairseq.errors import UserError
from tc_fairseq.files.output import replacing_folder
from tc_fairseq.files.records import read_json
from tc_fairseq.networks.spec import ModelSpec, Network
from tc_fairseq.text.subwords import Subwords

SETTINGS_FILE = "config.json"
COMPRESSOR_FOLDER = "compressor"


@dataclass(frozen=True, kw_only=True)
class FolderSettings:
    is_reader: ClassVar[bool] = False

    format: int = FORMAT
    task: str
    architecture: str
    parameters: int
    ratio: float

    @classmethod
    def read(cls, folder: Path) -> Self:
        try:
            values = read_json(folder / SETTINGS_FILE)
            version = int(values["format"])
        except ValueError, KeyError, TypeError:
            problem = "is not a model folder" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Make one from checkpoints with `tc-fairseq export`.") from None
        check_format(version, folder)
        if (values.get("architecture") == "aided_reader") != cls.is_reader:
            use = (
                "no reader. Use it with `compress` or `translate`"
                if cls.is_reader
                else "a reader. Use it with `predict`"
            )
            raise UserError(f"{folder} is {use}.")
        try:
            return cls(**values)
        except TypeError as error:
            raise UserError(f"{folder / SETTINGS_FILE} has other keys than were exported: {error}.") from None

    def write(self, folder: Path) -> None:
        (folder / SETTINGS_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True, kw_only=True)
class Settings(FolderSettings):
    """Of a compressor or a translator."""

    subwords: str | None  # a file of the folder; None where words are not split
    beam: int
    length_penalty: float  # fairseq's --lenpen for a translator, Eq. 5's alpha for a compressor
    search: dict[str, Any] = field(default_factory=dict)  # further fields of SearchOptions
    moses: list[str] | None = None  # the source and target languages, if the model reads and writes Moses' tokens

    def read_subwords(self, folder: Path) -> Subwords | None:
        return Subwords.read(folder / self.subwords) if self.subwords else None


class Contents(NamedTuple):
    """What a model folder holds."""

    settings: Settings
    spec: ModelSpec
    network: Network
    subwords: Subwords | None

    @classmethod
    def read(cls, folder: Path) -> Contents:
        settings, checkpoint = Settings.read(folder), Checkpoint(folder)
        return cls(settings, checkpoint.spec(), checkpoint.network(), settings.read_subwords(folder))

    def write(
        self, folder: Path, languages: tuple[str, str], *, updates: int = 0, compressor: Path | None = None
    ) -> None:
        """The folder appears whole or not at all, and replaces nothing but an earlier one of ours."""
        settings, spec, network, subwords = self
        options = {"arch": settings.architecture, "source_lang": languages[0], "target_lang": languages[1]}
        if settings.moses:
            options["tokenizer"] = "moses"
        with replacing_folder(folder, _is_exported) as draft:
            if subwords:
                options |= subwords.fairseq_options()
                (draft / subwords.filename).write_bytes(subwords.model)
            save_checkpoint(portable_checkpoint(spec, network, options, updates=updates), draft / WEIGHTS_FILE)
            for vocabulary, language in zip((spec.source, spec.target), languages, strict=True):
                vocabulary.write(draft / f"dict.{language}.txt")
            if compressor:
                shutil.copytree(compressor, draft / COMPRESSOR_FOLDER)
            settings.write(draft)


def _is_exported(folder: Path) -> bool:
    try:
        ours = {WEIGHTS_FILE, SETTINGS_FILE, COMPRESSOR_FOLDER, Settings.read(folder).subwords}
    except UserError:
        return False
    return all(path.name in ours or path.match("dict.*.txt") for path in folder.iterdir())
