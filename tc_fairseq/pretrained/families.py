"""Open a Hugging Face model of any family that we know.

A family is a module of this package that is named after transformers' `model_type`, and has `from_repository`.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from typing import Any

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.errors import UserError
from tc_fairseq.pretrained.hugging_face import Repository


def import_model(name: str | Path, **options: Any) -> ModelFolder:
    repository = Repository(str(name))
    modules = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    families = {each: module for each in modules if hasattr(module := _module(each), "from_repository")}
    if (kind := repository.json("config.json").get("model_type", "unknown")) not in families:
        raise UserError(f"the model type of {name} is {kind}. Name a model of the type {' or '.join(families)}.")
    return families[kind].from_repository(repository, **options)


def _module(name: str) -> Any:
    return import_module(f"{__package__}.{name}")
