"""A Hugging Face encoder, such as BERT, as a plain reader for other readers to start from."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
lazy import transformers

from tc_fairseq.checkpoints.checkpoint import SavedModel
from tc_fairseq.checkpoints.export import reader_folder
from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.warm_start import warm_start
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.config import ARCHITECTURE, SPAN_READING, ReaderConfig
from tc_fairseq.networks.readers.pretrained import NO_REMOTE_CODE, Pretrained, quiet, trusted_config
from tc_fairseq.networks.readers.spec import ReaderSpec


class LoadedEncoder(NamedTuple):
    pretrained: Pretrained
    weights: dict[str, Tensor]  # the encoder's, under our names
    whole: Any  # transformers' model
    has_pooler: bool


def load_encoder(name: str, *, head: str, called: str) -> LoadedEncoder:
    """With its `head`, such as ForQuestionAnswering, if it was saved with that. Errors call the model `called`."""
    if not (Path(name).is_dir() or re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name)):
        raise UserError(f"{called} is neither a folder nor a name on the hub. Check the path.")
    try:
        with quiet():
            config = trusted_config(transformers.PreTrainedConfig.get_config_dict(name)[0])
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, config=config, **NO_REMOTE_CODE)
            has_head = any(kind.endswith(head) for kind in config.architectures or ())
            whole, report = getattr(transformers, f"AutoModel{head if has_head else ''}").from_pretrained(
                name, config=config, dtype=torch.float32, weights_only=True, output_loading_info=True, **NO_REMOTE_CODE
            )
    except Exception as error:  # transformers, the hub and the file formats each have their own kinds
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise UserError(f"cannot load {called}: {cause}. Name an encoder such as BERT, or its folder.") from None
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise UserError(f"{called} lacks the weight {missing[0]}. Name a complete model.")
    if not hasattr(tokenizer, "backend_tokenizer") or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise UserError(f"{called} has no tokenizer that tells offsets. Put its tokenizer.json beside it.")

    model = whole.base_model
    weights = {f"encoder.base.model.{key}": value for key, value in model.state_dict().items() if "pooler" not in key}
    # RoBERTa numbers its positions from just after the padding token.
    reserved = getattr(getattr(model, "embeddings", None), "padding_idx", -1) + 1
    positions = min(getattr(config, "max_position_embeddings", 512) - reserved, tokenizer.model_max_length)
    pretrained = Pretrained(config.to_json_string(), tokenizer.backend_tokenizer.to_str(), positions)
    has_pooler = isinstance(getattr(model, "pooler", None), nn.Module) and not report["missing_keys"]
    return LoadedEncoder(pretrained, weights, whole, has_pooler)


def read_encoder(name: str) -> SavedModel[ReaderSpec]:
    """The encoder of this name or folder, with its pooler and its span head if it has them."""
    pretrained, weights, whole, has_pooler = load_encoder(name, head="ForQuestionAnswering", called=f"--encoder {name}")
    if has_pooler:
        pooler = whole.base_model.pooler.state_dict()
        weights |= {f"head.pooler.{key.rpartition('.')[2]}": value for key, value in pooler.items()}
    if hasattr(whole, "qa_outputs"):
        weights |= whole.qa_outputs.state_dict(prefix="head.span.")
    order = "question_first" if "head.span.weight" in weights else "passage_first"  # as transformers trains such heads
    return SavedModel(ReaderSpec(SPAN_READING, ReaderConfig(encoder=name, text_order=order), pretrained), weights)


def import_reader(name: str, compressor: str | None = None, **options: Any) -> ModelFolder:
    """A model that transformers has trained to answer questions. `options` are those of `ReaderConfig`."""
    donor = read_encoder(name)
    if "head.span.weight" not in donor.weights:
        raise UserError(f"{name} has no span head. Train one: fairseq-train --arch {ARCHITECTURE} --encoder ...")
    spec = donor.spec.successor(SPAN_READING, options)
    warm_start(network := spec.build(), spec, donor, name)
    return reader_folder(SavedModel(spec, network.state_dict()), compressor)
