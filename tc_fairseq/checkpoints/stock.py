"""Checkpoints of stock fairseq's `transformer`, in our terms."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor

from tc_fairseq.checkpoints.lazy_weights import LazyWeights
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import ModelConfig, flag
from tc_fairseq.networks.spec import ModelSpec
from tc_fairseq.nn.allocator import WithoutInitialisation

# Options that change what stock's weights compute, and that our core lacks. Each is off when it is false or absent.
UNSUPPORTED = (
    "adaptive_input",
    "adaptive_softmax_cutoff",
    "base_layers",
    "cross_self_attention",
    "merge_src_tgt_embed",
    "no_cross_attention",
    "no_decoder_final_norm",
    "no_token_positional_embeddings",
    "scale_attn",
    "scale_fc",
    "scale_heads",
    "scale_resids",
)

# Options that our core lacks too, but that only shape a training.
TRAINING_ONLY = (
    *(f"{side}_{name}" for side in ("encoder", "decoder") for name in ("layerdrop", "embed_path", "layers_to_keep")),
    *("checkpoint_activations", "offload_activations", "quant_noise_pq", "quant_noise_scalar"),
)

# Our module -> stock's modules, which ours holds one after another.
_LAYER = {
    "self_attention.query_key_value": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "self_attention.output": ("self_attn.out_proj",),
    "self_norm": ("self_attn_layer_norm",),
    "source_attention.query": ("encoder_attn.q_proj",),
    "source_attention.key_value": ("encoder_attn.k_proj", "encoder_attn.v_proj"),
    "source_attention.output": ("encoder_attn.out_proj",),
    "context_norm": ("encoder_attn_layer_norm",),
    "feed_forward.expand": ("fc1",),
    "feed_forward.contract": ("fc2",),
    "feed_forward_norm": ("final_layer_norm",),
}
_SIDE = {
    "embedding": "embed_tokens",
    "stack.positions": "embed_positions",
    "stack.positions.norm": "layernorm_embedding",
    "stack.norm": "layer_norm",
    "output": "output_projection",
}


def stock_config(options: Mapping[str, Any]) -> ModelConfig:
    """Refuse, together and by name, all that our core cannot compute."""
    arch = options.get("arch") or options.get("_name")
    if not re.fullmatch(r"transformer(_(tiny|iwslt|wmt|vaswani)(?!.*align).*)?", str(arch)):
        raise UserError(f"the checkpoint's architecture is {arch}. Of stock models, only `transformer` ones load here.")
    refused = [flag(name) for name in UNSUPPORTED if options.get(name)]
    for name in ("decoder_input_dim", "decoder_output_dim"):
        if options.get(name) not in (None, options["decoder_embed_dim"]):
            refused.append(flag(name))
    if options.get("activation_fn", "relu") not in ("relu", "gelu"):
        refused.append(f"--activation-fn {options['activation_fn']}")
    if refused:
        raise UserError(f"the checkpoint uses {', '.join(refused)}, which tc_fairseq lacks. Use it with stock fairseq.")
    return ModelConfig.of(options)


def check_stock_training(options: Mapping[str, Any]) -> None:
    """For `--arch transformer` on one of our tasks, which builds it in our core."""
    if refused := [flag(name) for name in TRAINING_ONLY if options.get(name)]:
        raise UserError(f"tc_fairseq's models lack {', '.join(refused)}. Leave it out, or use --task translation.")


def stock_names(name: str) -> list[str]:
    """The tensors of a stock model that make up one of a plain model of ours."""
    match = re.fullmatch(r"(encoder|decoder)(?:\.base)?\.(?:stack\.(layers\.\d+)\.)?(.+)\.(weight|bias|table)", name)
    if match is None or match[3] not in (_LAYER if match[2] else _SIDE):
        raise UserError("a stock checkpoint has no fusion. Start an aided model from it with --warm-start.")
    side, layer, module, tensor = match.groups()
    modules = [f"{layer}.{part}" for part in _LAYER[module]] if layer else [_SIDE[module]]
    return [f"{side}.{part}.{tensor.replace('table', 'weight')}" for part in modules]


def from_stock(spec: ModelSpec, weights: Mapping[str, Tensor]) -> LazyWeights:
    """Stock's weights under the names of the network that `spec` builds."""
    with WithoutInitialisation():
        shapes = {name: tensor.shape for name, tensor in spec.build().state_dict().items()}

    def joined(name: str) -> Tensor:
        parts = [weights[part] for part in stock_names(name)]
        return torch.cat(parts) if len(parts) > 1 else parts[0]

    if missing := [part for name in shapes for part in stock_names(name) if part not in weights]:
        raise UserError(
            f"the stock checkpoint lacks {missing[0]!r}. Give the model its options and fairseq 0.12's names."
        )
    for name in ("encoder.base.embedding.weight", "decoder.embedding.weight"):
        if (size := len(joined(name))) != shapes[name][0]:
            raise UserError(
                f"the stock checkpoint has {size:,} symbols where the dictionary has {shapes[name][0]:,}. "
                "Use the dictionaries that it was trained with."
            )
    return LazyWeights({name: partial(joined, name) for name in shapes})
