"""Open a model by the name that a user gives it."""

from pathlib import Path

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.settings import Seq2SeqSettings
lazy from tc_fairseq.pretrained.families import import_model


def is_hugging_face(source: str | Path) -> bool:
    """Whether it is a name on the hub, or a folder that transformers saved."""
    path = Path(source)
    is_name = not path.exists() and len(path.parts) == 2 and not path.parent.exists() and not path.is_absolute()
    return is_name or (path / "model.safetensors").exists() or (path / "pytorch_model.bin").exists()


def open_model(source: str | Path) -> ModelFolder[Seq2SeqSettings]:
    return import_model(source) if is_hugging_face(source) else ModelFolder.read(Path(source), Seq2SeqSettings)
