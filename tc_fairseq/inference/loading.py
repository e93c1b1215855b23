"""Open a model by the name that a user gives it."""

from pathlib import Path

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.settings import Seq2SeqSettings, Settings
from tc_fairseq.errors import UserError
from tc_fairseq.networks.spec import READER_COMPRESSION
lazy from tc_fairseq.pretrained.families import import_model


def is_hugging_face(source: str | Path) -> bool:
    """Whether it is a name on the hub, or a folder that transformers saved."""
    path = Path(source)
    is_name = not path.exists() and len(path.parts) == 2 and not path.parent.exists() and not path.is_absolute()
    return is_name or any(path.glob("model.safetensors*")) or any(path.glob("pytorch_model.bin*"))


def open_model(source: str | Path, pair: str | None = None) -> ModelFolder:
    """A compressor or a translator."""
    if is_hugging_face(source):
        return import_model(source, **({"pair": pair} if pair else {}))
    if pair:
        raise UserError(f"{source} is a model folder, which has one pair of languages. Leave out --pair.")
    is_first_stage = Settings.read(Path(source)).task == READER_COMPRESSION
    return ModelFolder.read(Path(source), Settings if is_first_stage else Seq2SeqSettings)
