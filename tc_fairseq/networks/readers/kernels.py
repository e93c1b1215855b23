"""Faster forms of what transformers computes. The weights and their names stay as they are."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.activations import NewGELUActivation
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from tc_fairseq.nn.attention import Attention, attend_by_length, attention_bias, without_cudnn
from tc_fairseq.nn.dropout import dropout as cheap_dropout

ATTENTION = "tc_fairseq"


class _Dropout(nn.Dropout):
    def forward(self, x: Tensor) -> Tensor:
        return cheap_dropout(x, self.p, self.training)


def _attend(
    module: Any,
    queries: Tensor,  # [batch, heads, time, head_dim], as are the next two
    keys: Tensor,
    values: Tensor,
    mask: Tensor | None,  # [batch, 1, time, time]
    dropout: float = 0.0,
    scaling: float | None = None,
    **more: Any,
) -> tuple[Tensor, None]:
    """The CPU's fused attention is slow in 16 bits and has no dropout, so training there takes two plain products."""
    if getattr(module, "batch_invariant", False):
        bias = queries.new_zeros(len(queries), 1, 1, keys.shape[2]) if mask is None else attention_bias(mask[:, 0])
        queries = queries * (scaling * queries.shape[3] ** 0.5) if scaling else queries
        context = attend_by_length(queries, keys, values, bias, module.bfloat16_from)
        return context.transpose(1, 2).contiguous(), None
    if not (queries.is_cpu and (dropout or torch.is_autocast_enabled("cpu"))):
        with without_cudnn(queries):
            return sdpa_attention_forward(module, queries, keys, values, mask, dropout, scaling, **more)
    scores = (queries * (scaling or queries.shape[3] ** -0.5)) @ keys.transpose(2, 3)
    if mask is not None:
        scores += attention_bias(mask[:, 0]).to(scores.dtype)
    return (cheap_dropout(scores.softmax(3), dropout, training=True) @ values).transpose(1, 2).contiguous(), None


AttentionInterface.register(ATTENTION, _attend)
AttentionMaskInterface.register(ATTENTION, sdpa_mask)


def speed_up(model: Any) -> None:
    if model._supports_attention_backend and model._supports_sdpa:
        model.set_attn_implementation(ATTENTION)
    for parent in list(model.modules()):
        if type(parent).__name__.endswith("Attention"):  # decoding in 8 or 16 bits sets these, as it does on ours
            parent.batch_invariant, parent.bfloat16_from = Attention.batch_invariant, Attention.bfloat16_from
        for name, child in parent.named_children():
            if type(child) is nn.Dropout:
                setattr(parent, name, _Dropout(child.p))
            elif type(child) is NewGELUActivation:  # eight operations, for which torch has one kernel
                setattr(parent, name, nn.GELU(approximate="tanh"))
