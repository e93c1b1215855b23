"""The files of a Hugging Face model, by name or from a folder. Only data is read: never a model's own code."""

import logging
import pickle
from collections.abc import Callable
from functools import partial
from http import HTTPStatus
from itertools import chain
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
lazy from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
lazy from safetensors import SafetensorError, safe_open

from tc_fairseq.checkpoints.lazy_weights import LazyWeights
from tc_fairseq.errors import UserError
from tc_fairseq.files.records import read_json

logger = logging.getLogger(__name__)

WEIGHT_FILES = (
    "model.safetensors",
    "model.safetensors.index.json",
    "pytorch_model.bin",
    "pytorch_model.bin.index.json",
)


class Repository:
    def __init__(self, name: str) -> None:
        self.name = name

    def __str__(self) -> str:
        return self.name

    def find(self, filename: str) -> Path | None:
        """Download the file, unless it is on disk. None if the model has no such file."""
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, filename)).is_file() else None
        try:
            if cached := try_to_load_from_cache(self.name, filename):  # a path, or the note that there is no such file
                return Path(cached) if isinstance(cached, str) else None
            return Path(hf_hub_download(self.name, filename))
        except errors.HFValidationError:
            return None
        except (errors.HfHubHTTPError, OSError) as error:
            response = getattr(error, "response", None) or getattr(error.__cause__, "response", None)
            if response is not None and response.status_code == HTTPStatus.NOT_FOUND:
                return None
            if response is None and self._on_disk("config.json"):  # as transformers reads a cached model offline
                logger.warning("the hub cannot be reached, and the cached %s has no %s", self, filename)
                return None
            raise UserError(
                f"{self} is no folder, and the Hugging Face hub cannot be reached or will not give its {filename}. "
                "Check the name and the network, or download the model elsewhere and name its folder."
            ) from None

    def file(self, filename: str) -> Path:
        if (path := self.find(filename)) is None:
            raise UserError(f"{self} is no folder or Hugging Face model with a {filename}. Check the name.")
        return path

    def json(self, filename: str) -> dict[str, Any]:
        values = read_json(self.file(filename))
        if not isinstance(values, dict):
            raise UserError(f"the {filename} of {self} holds no JSON object. Download the model again.")
        return values

    def weights(self) -> LazyWeights:
        """From whichever form is on disk, and else from the first that the hub has."""
        on_disk = (name for name in WEIGHT_FILES if self._on_disk(name))
        name = next(chain(on_disk, filter(self.find, WEIGHT_FILES)), WEIGHT_FILES[0])
        shards = self.json(name).get("weight_map") if name.endswith(".json") else {"": name}
        if not isinstance(shards, dict) or any(Path(str(shard)).name != shard for shard in shards.values()):
            raise UserError(f"the {name} of {self} does not list files of that model. Download the model again.")
        return LazyWeights({key: read for shard in sorted(set(shards.values())) for key, read in self._readers(shard)})

    def _readers(self, filename: str) -> list[tuple[str, Callable[[], Tensor]]]:
        path = self.file(filename)
        try:
            if filename.endswith(".safetensors"):
                opened = safe_open(path, "pt", backend="pread")  # a mapped file would stay in memory once read
                return [(key, partial(opened.get_tensor, key)) for key in opened.offset_keys()]
            tensors = dict(torch.load(path, map_location="cpu", weights_only=True))
            return [(key, partial(tensors.__getitem__, key)) for key in tensors]
        except SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError:
            raise UserError(f"the {filename} of {self} is damaged, or holds more than weights. Not loaded.") from None

    def _on_disk(self, filename: str) -> bool:
        if Path(self.name).is_dir():
            return Path(self.name, filename).is_file()
        try:
            return isinstance(try_to_load_from_cache(self.name, filename), str)
        except errors.HFValidationError:
            return False
