"""The files of a Hugging Face model, by name or from a folder. Only data is read: never a model's own code."""

import pickle
from http import HTTPStatus
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
lazy from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache
lazy from safetensors import SafetensorError
lazy from safetensors.torch import load_file

from tc_fairseq.errors import UserError
from tc_fairseq.files.records import read_json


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

    def weights(self) -> dict[str, Tensor]:
        try:
            if path := self.find("model.safetensors"):
                return load_file(path)
            return dict(torch.load(self.file("pytorch_model.bin"), map_location="cpu", weights_only=True))
        except SafetensorError, pickle.UnpicklingError, RuntimeError, EOFError:
            raise UserError(f"the weights of {self} are damaged, or hold more than weights. Not loaded.") from None
