"""Open a Hugging Face model of any family that we know.

A family is a module of this package that is named after transformers' `model_type`, and has `from_repository`.
A translator's takes the keyword `pair`, and its module also has `pairs`, which lists those that a model knows.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.errors import UserError
from tc_fairseq.pretrained import bart, token_classifier
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.pretrained.translator import choose_pair


def import_model(name: str | Path, **options: Any) -> ModelFolder:
    repository = Repository(str(name))
    token_classifier.check_purpose(repository)
    family = _family(repository)
    if options.get("pair") is None:
        options.pop("pair", None)
    elif not _translates(family):
        raise UserError(f"{name} is no translator, and knows no language pairs. Leave out --pair.")
    return family.from_repository(repository, **options)


def check_translator(name: str | Path, *, pair: str | None = None) -> None:
    """Refuse a model that does not translate this pair, without downloading its weights."""
    repository = Repository(str(name))
    if not _translates(family := _family(repository)):
        raise UserError(f"{name} is no translator. Name a T5 or a Marian, such as google-t5/t5-small.")
    choose_pair(repository, family.pairs(repository), pair)


def import_translator(name: str | Path, *, pair: str | None = None) -> ModelFolder:
    check_translator(name, pair=pair)
    return import_model(name, pair=pair)


def import_compressor(name: str | Path) -> ModelFolder:
    """Unlike `import_model`, this takes a BART that is only pretrained, as a start for training."""
    if bart.is_fairseq_checkpoint(name) or (family := _family(Repository(str(name)))) is bart:
        return bart.read_bart(name)
    if _translates(family):
        raise UserError(f"{name} is a translator. {token_classifier.CURE}")
    return import_model(name)


def _translates(family: ModuleType) -> bool:
    return hasattr(family, "pairs")


def _family(repository: Repository) -> ModuleType:
    if token_classifier.is_token_classifier(repository):  # which may be built on any type of encoder
        return token_classifier
    modules = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    families = {each: module for each in modules if hasattr(module := _module(each), "from_repository")}
    if (kind := repository.json("config.json").get("model_type", "unknown")) not in families:
        raise UserError(f"the model type of {repository} is {kind}. Name a model of the type {' or '.join(families)}.")
    return families[kind]


def _module(name: str) -> ModuleType:
    return import_module(f"{__package__}.{name}")
