"""A Hugging Face encoder as a checkpoint holds it, so that a saved reader needs no hub."""

import json
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
lazy from transformers import AutoConfig, AutoModel
lazy from transformers.initialization import no_init_weights
lazy from transformers.models.auto.modeling_auto import MODEL_FOR_MASKED_LM_MAPPING_NAMES
lazy from transformers.utils import logging as library

from tc_fairseq.errors import UserError
lazy from tc_fairseq.networks.readers.kernels import speed_up

NO_REMOTE_CODE: dict[str, Any] = {"trust_remote_code": False}
# Settings with which a config could ask for code from elsewhere.
_UNTRUSTED = ("auto_map", "implementation", "quantization_config", "_name_or_path")


@dataclass(frozen=True)
class Pretrained:
    config: str  # both as JSON
    tokenizer: str
    positions: int  # most tokens in a row

    def build(self) -> Any:
        """The encoder, without its pooler, and with weights that are yet to be loaded."""
        with quiet(), no_init_weights():
            model = AutoModel.from_config(
                trusted_config(json.loads(self.config)), dtype=torch.float32, **NO_REMOTE_CODE
            )
            speed_up(model)
        model.pooler = None
        return model


def trusted_config(settings: Mapping[str, Any]) -> Any:
    if (kind := settings.get("model_type")) in MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        kept = {key: value for key, value in settings.items() if not any(word in key for word in _UNTRUSTED)}
        if not (config := AutoConfig.for_model(**kept)).is_encoder_decoder:
            return config
    raise UserError(f"transformers has no text encoder of the type {kind!r}" if kind else "it has no config.json")


@contextmanager
def quiet() -> Iterator[None]:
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
