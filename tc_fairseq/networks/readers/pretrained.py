"""A Hugging Face encoder: fetched once, and from then on built from what a checkpoint holds.

transformers is imported only when it is needed, since registering the readers must not slow translation down.
"""

import json
import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
lazy from transformers import AutoConfig, AutoModel, AutoModelForQuestionAnswering, AutoTokenizer, PreTrainedConfig
lazy from transformers.initialization import no_init_weights
lazy from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES
lazy from transformers.utils import logging as library

from tc_fairseq.errors import UserError
lazy from tc_fairseq.networks.readers.kernels import speed_up

_LOCAL: dict[str, Any] = {"trust_remote_code": False}
# Settings with which a config could ask for code from elsewhere.
_UNTRUSTED = ("auto_map", "implementation", "quantization_config", "_name_or_path")


@dataclass(frozen=True)
class Pretrained:
    config: str  # both as JSON
    tokenizer: str
    positions: int  # most tokens in a row

    def build(self) -> Any:
        """The encoder, without its pooler, and with weights that are yet to be loaded."""
        with _quiet(), no_init_weights():
            model = AutoModel.from_config(_trusted(json.loads(self.config)), dtype=torch.float32, **_LOCAL)
            speed_up(model)
        model.pooler = None
        return model


class Fetched(NamedTuple):
    pretrained: Pretrained
    weights: dict[str, Tensor]  # under a reader's names

    @property
    def has_span_head(self) -> bool:
        return "head.span.weight" in self.weights


def fetch(name: str) -> Fetched:
    """The encoder of this name or folder, with its pooler and its span head if it has them."""
    if not (Path(name).is_dir() or re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name)):
        raise UserError(f"--encoder {name} is neither a folder nor a name on the hub. Check the path.")
    try:
        with _quiet():
            config = _trusted(PreTrainedConfig.get_config_dict(name)[0])
            answers = any(kind.endswith("ForQuestionAnswering") for kind in config.architectures or ())
            tokenizer = AutoTokenizer.from_pretrained(name, config=config, **_LOCAL)
            whole, report = (AutoModelForQuestionAnswering if answers else AutoModel).from_pretrained(
                name, config=config, dtype=torch.float32, weights_only=True, output_loading_info=True, **_LOCAL
            )
    except Exception as error:  # transformers, the hub and the file formats each have their own kinds
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(
            f"cannot load --encoder {name}: {cause}. Name an encoder such as BERT, or its folder."
        ) from None
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise UserError(f"--encoder {name} lacks the weight {missing[0]}. Name a complete model.")
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"--encoder {name} has no tokenizer that tells offsets. Put its tokenizer.json beside it.")

    model = whole.base_model
    weights = {f"encoder.base.model.{key}": value for key, value in model.state_dict().items() if "pooler" not in key}
    if isinstance(pooler := getattr(model, "pooler", None), nn.Module) and not report["missing_keys"]:
        weights |= {f"head.pooler.{key.rpartition('.')[2]}": value for key, value in pooler.state_dict().items()}
    if answers and hasattr(whole, "qa_outputs"):
        weights |= whole.qa_outputs.state_dict(prefix="head.span.")
    # RoBERTa numbers its positions from just after the padding token.
    reserved = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
    positions = min(getattr(config, "max_position_embeddings", 512) - reserved, tokenizer.model_max_length)
    return Fetched(Pretrained(config.to_json_string(), tokenizer.backend_tokenizer.to_str(), positions), weights)


def _trusted(settings: Mapping[str, Any]) -> Any:
    if (kind := settings.get("model_type")) in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        kept = {key: value for key, value in settings.items() if not any(word in key for word in _UNTRUSTED)}
        if not (config := AutoConfig.for_model(**kept)).is_encoder_decoder:
            return config
    raise UserError(f"transformers has no text encoder of the type {kind!r}" if kind else "it has no config.json")


@contextmanager
def _quiet() -> Iterator[None]:
    """Without progress bars, a line for each request, and a report on the heads that are left behind."""
    had_bars, disabled = library.is_progress_bar_enabled(), logging.root.manager.disable
    library.disable_progress_bar()
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(disabled)
        if had_bars:
            library.enable_progress_bar()
