"""T5 as a translator.

Two of its differences from fairseq's Transformer go into the weights, and need no setting.

- It does not divide attention scores by the root of a head's width, so its queries are multiplied by that.
- Its embeddings and residual states are large, and it divides its output by the root of the model's width. We divide
  the embeddings and every block's output by that root instead. RMS norm hides the change, the states get room in
  float16, and the weights get sizes that suit Adam.
"""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch import Tensor
lazy from sentencepiece import SentencePieceProcessor
lazy from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.errors import UserError
from tc_fairseq.nn.embedding import BUCKETS, FARTHEST
from tc_fairseq.nn.layer import RMS_EPSILON
from tc_fairseq.pretrained.hugging_face import Repository
from tc_fairseq.pretrained.translator import (
    Pair,
    Renumbering,
    activation,
    choose_pair,
    generation_settings,
    misfit,
    translator_folder,
)
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS

_SENTINEL = "<extra_id_"
_FIXED = {  # the same in every published T5, so our Transformer has no settings for them
    "relative_attention_num_buckets": BUCKETS,
    "relative_attention_max_distance": FARTHEST,
    "layer_norm_epsilon": RMS_EPSILON,
}


def from_repository(repository: Repository, *, pair: str | None = None) -> ModelFolder:
    values, tasks = repository.json("config.json"), pairs(repository)
    chosen = choose_pair(repository, tasks, pair)
    options = _options(repository, values)

    subwords = _subwords(repository)
    processor = SentencePieceProcessor(model_proto=subwords.model)
    # The sentinels of pretraining are numbered after these pieces. Left out of the table, they cannot be written.
    numbers = {processor.id_to_piece(number): number for number in range(len(processor))}
    side = Renumbering(numbers, values.get("decoder_start_token_id") or 0)
    try:
        weights = _weights(repository.weights(), values, options, side)
    except (KeyError, IndexError) as error:
        raise misfit(repository, error) from None
    return translator_folder(
        repository,
        options,
        weights,
        pair=chosen._replace(prefix=" ".join(subwords.encode(tasks[chosen].get("prefix", "")))),
        sides=[side, side],
        subwords=[subwords, subwords],
        generation=generation_settings(repository) | tasks[chosen],
    )


def pairs(repository: Repository) -> dict[Pair, dict[str, Any]]:
    """Each with the settings of its task."""
    return {
        Pair(*match.groups()): task
        for name, task in (repository.json("config.json").get("task_specific_params") or {}).items()
        if (match := re.fullmatch(r"translation_(\w+)_to_(\w+)", name))
    }


def _options(repository: Repository, values: Mapping[str, Any]) -> dict[str, Any]:
    if unusual := [f"{name} {values[name]}" for name, usual in _FIXED.items() if values.get(name, usual) != usual]:
        raise UserError(f"{repository} has {' and '.join(unusual)}, which tc_fairseq lacks. Name another model.")
    feed_forward = values.get("feed_forward_proj", "relu")
    function = "gelu_new" if feed_forward == "gated-gelu" else feed_forward.removeprefix("gated-")
    shape = {"embed_dim": values["d_model"], "ffn_embed_dim": values["d_ff"], "attention_heads": values["num_heads"]}
    return {
        **{f"{part}_{name}": value for part in ("encoder", "decoder") for name, value in shape.items()},
        "encoder_layers": values["num_layers"],
        "decoder_layers": values.get("num_decoder_layers") or values["num_layers"],
        "attention_head_dim": values["d_kv"],
        "encoder_normalize_before": True,
        "decoder_normalize_before": True,
        "rms_norm": True,
        "position_encoding": "relative",
        "no_scale_embedding": True,
        "activation_fn": activation(repository, function),
        "gated_ffn": feed_forward.startswith("gated-"),
        "dropout": values.get("dropout_rate"),
        "max_source_positions": values.get("n_positions", 512),  # what it was trained on
    }


def _subwords(repository: Repository) -> Subwords:
    tokenizer = repository.json("tokenizer.json") if repository.find("tokenizer.json") else {}
    added = [token["content"] for token in tokenizer.get("added_tokens", ())]
    if others := [token for token in added if token not in SPECIAL_SYMBOLS and not token.startswith(_SENTINEL)]:
        raise UserError(f"{repository} adds tokens such as {others[0]} to its subwords, and cannot be imported.")
    if not tokenizer or repository.find("spiece.model"):
        return Subwords.read(repository.file("spiece.model"))

    # transformers 5 saves only tokenizer.json, which holds the same pieces and the same normalisation.
    model, kinds = ModelProto(), {"<pad>": "CONTROL", "</s>": "CONTROL", "<unk>": "UNKNOWN"}
    for piece, score in tokenizer["model"]["vocab"]:
        if not piece.startswith(_SENTINEL):
            model.pieces.add(piece=piece, score=score, type=kinds.get(piece, "NORMAL"))
    normaliser = tokenizer.get("normalizer") or {}
    for step in normaliser.get("normalizers", [normaliser]):
        if "precompiled_charsmap" in step:
            model.normalizer_spec.precompiled_charsmap = base64.b64decode(step["precompiled_charsmap"])
    return Subwords(model.SerializeToString())


def _weights(
    theirs: Mapping[str, Tensor], values: Mapping[str, Any], options: Mapping[str, Any], side: Renumbering
) -> dict[str, Tensor]:
    shrink = values["d_model"] ** -0.5
    scales_output = values.get("scale_decoder_outputs", values.get("tie_word_embeddings", True))
    table = output = side.table(theirs["shared.weight"]).mul_(shrink)
    if "lm_head.weight" in theirs or not scales_output:
        output = side.table(theirs.get("lm_head.weight", theirs["shared.weight"])).mul_(shrink if scales_output else 1)
    ours = {"encoder.base.embedding": table, "decoder.embedding": table, "decoder.output": output}
    for part, stack in ("encoder", "encoder.base.stack"), ("decoder", "decoder.stack"):
        ours[f"{stack}.norm"] = theirs[f"{part}.final_layer_norm.weight"]
        ours[f"{stack}.relative"] = theirs[f"{part}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
        for index in range(options[f"{part}_layers"]):
            start = f"{part}.block.{index}.layer."
            block = {
                name.removeprefix(start).removesuffix(".weight"): theirs[name].float()
                for name in theirs
                if name.startswith(start)
            }
            ours |= {f"{stack}.layers.{index}.{name}": w for name, w in _layer(block, values["d_kv"] ** 0.5, shrink)}
    return {f"{name}.weight": weight for name, weight in ours.items()} | {"decoder.output.bias": side.bias()}


def _layer(block: Mapping[str, Tensor], sharpen: float, shrink: float) -> Iterator[tuple[str, Tensor]]:
    query, key, value, output = (block[f"0.SelfAttention.{name}"] for name in "qkvo")
    yield "self_norm", block["0.layer_norm"]
    yield "self_attention.query_key_value", torch.cat([query * sharpen, key, value])
    yield "self_attention.output", output * shrink

    is_decoder = "1.EncDecAttention.q" in block
    if is_decoder:
        query, key, value, output = (block[f"1.EncDecAttention.{name}"] for name in "qkvo")
        yield "context_norm", block["1.layer_norm"]
        yield "source_attention.query", query * sharpen
        yield "source_attention.key_value", torch.cat([key, value])
        yield "source_attention.output", output * shrink

    last = 2 if is_decoder else 1
    yield "feed_forward_norm", block[f"{last}.layer_norm"]
    yield "feed_forward.contract", block[f"{last}.DenseReluDense.wo"] * shrink
    for ours, name in ("expand", "wi"), ("expand", "wi_0"), ("multiplier", "wi_1"):
        if (weight := block.get(f"{last}.DenseReluDense.{name}")) is not None:
            yield f"feed_forward.{ours}", weight
