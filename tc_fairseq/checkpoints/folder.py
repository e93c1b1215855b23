"""The model folder: all that a model needs to work on plain text, wherever it is moved."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tc_fairseq.checkpoints.checkpoint import WEIGHTS_FILE, Checkpoint, SavedModel, save_portable
from tc_fairseq.checkpoints.hashes import HASHES_FILE, write_hashes
from tc_fairseq.checkpoints.settings import COMPRESSOR_FOLDER, SETTINGS_FILE, Seq2SeqSettings, Settings
from tc_fairseq.errors import UserError
from tc_fairseq.files.output import replacing_folder
from tc_fairseq.networks.spec import COMPRESSION, READER_COMPRESSION
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.moses import NORMALISING_TOKENISER
from tc_fairseq.text.subwords import Subwords

TARGET_SUBWORDS = "target.spm"  # with which to segment the targets of further training


@dataclass
class ModelFolder[Kind: Settings]:
    settings: Kind
    model: SavedModel
    subwords: Subwords | None = None
    compressor: Path | None = None  # the folder of the compressor whose output the model reads
    facts: dict[str, Any] = field(default_factory=dict)  # for the checkpoint's record, such as the languages
    updates: int = 0
    notes: list[str] = field(default_factory=list)  # for the user: where its settings come from

    @staticmethod
    def read[Wanted: Settings](folder: Path, kind: type[Wanted]) -> ModelFolder[Wanted]:
        settings, checkpoint = kind.read(folder), Checkpoint(folder, mapped=True)
        subwords = Subwords.read(folder / name) if (name := getattr(settings, "subwords", None)) else None
        compressor = checkpoint.bundled_compressor
        return ModelFolder(settings, checkpoint.model(), subwords, compressor, checkpoint.record, checkpoint.updates)

    def write(self, folder: Path, tune: Callable[[Path], dict[str, Any]] | None = None) -> None:
        """The folder appears whole or not at all, and replaces nothing but an earlier one of ours.

        `tune` may run the model that it is given, and returns the settings to change.
        """
        options = {"arch": self.settings.architecture}  # with which fairseq's `from_pretrained` reads plain text
        if getattr(self.settings, "moses", None):
            options["tokenizer"] = NORMALISING_TOKENISER if getattr(self.settings, "normalise", False) else "moses"
        with replacing_folder(folder, _is_exported) as draft:
            if self.subwords:
                options |= self.subwords.fairseq_options()
                (draft / self.subwords.filename).write_bytes(self.subwords.model)
            if origin := getattr(self.model.spec, "origin", None):
                (draft / TARGET_SUBWORDS).write_bytes(origin.target_subwords)
            for side, language in zip(("source", "target"), self.facts.get("languages", ()), strict=False):
                options[f"{side}_lang"] = language
                getattr(self.model.spec, side).write(draft / f"dict.{language}.txt")
            if self.compressor:
                Checkpoint(self.compressor, mapped=True)  # damage that is copied would get a valid hash
                shutil.copytree(self.compressor, draft / COMPRESSOR_FOLDER)
            network = self.model.network()
            save_portable(draft / WEIGHTS_FILE, self.model.spec, network, options, self.facts, updates=self.updates)
            settings = replace(self.settings, parameters=sum(weight.numel() for weight in network.parameters()))
            settings.write(draft)
            write_hashes(draft)
            if tune:
                replace(settings, **tune(draft)).write(draft)


def located(compressor: str | Path) -> str:
    """A baseline's name, or the absolute path of a compressor's model folder."""
    if str(compressor) in BASELINES and not Path(compressor).is_dir():
        return str(compressor)
    if (settings := Settings.read(Path(compressor))).task not in (COMPRESSION, READER_COMPRESSION):
        kind = "translator" if isinstance(settings, Seq2SeqSettings) else "reader"
        raise UserError(f"{compressor} is a {kind}. Give --compressor the model folder of a compressor.")
    return str(Path(compressor).resolve())


def _is_exported(folder: Path) -> bool:
    try:
        subwords = getattr(Settings.read(folder), "subwords", None)
    except UserError:
        return False
    ours = {WEIGHTS_FILE, SETTINGS_FILE, HASHES_FILE, COMPRESSOR_FOLDER, TARGET_SUBWORDS, subwords}
    return all(path.name in ours or path.match("dict.*.txt") for path in folder.iterdir())
