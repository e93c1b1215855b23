"""Number formats for training and decoding. They wrap a network from outside and hold none of its arithmetic."""

from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from torch import Tensor, nn

from tc_fairseq.errors import UserError
from tc_fairseq.nn import kernels
from tc_fairseq.nn.attention import ConcatenatedLinear
from tc_fairseq.nn.linear import Int8Linear, PackedLinear

PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")
LONG_TEXT = 256  # tokens


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise UserError(f"the precision must be one of {', '.join(PRECISIONS)}, but is {precision!r}.")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and kernels.has_native_bfloat16()


def training_autocast(precision: str, weight: Tensor) -> AbstractContextManager[object]:
    """Mixed precision for one forward pass. fairseq's own --fp16 and --amp, which scale the loss, take priority."""
    if torch.is_autocast_enabled(weight.device.type):
        return nullcontext()
    mixed = precision == "bfloat16" or (precision == "auto" and has_bfloat16(weight.device))
    return torch.autocast(weight.device.type, torch.bfloat16, enabled=mixed and weight.dtype == torch.float32)


def freeze_for_decoding(network: nn.Module, precision: str) -> str:
    """Ready a network, in place, to decode on its device. Return the precision that it will run in.

    A CPU without instructions for bfloat16 or int8 runs in float32, which is faster than emulating them.
    """
    check_precision(precision)
    network.eval().requires_grad_(False)
    weight = next(network.parameters())
    if precision == "auto":
        precision = "float16" if weight.dtype == torch.float16 and not weight.is_cpu else "float32"  # after --fp16
    if precision == ("float16" if weight.is_cpu else "int8"):
        raise UserError(f"--precision {precision} does not run on {weight.device.type}. Leave it out, or use bfloat16.")
    if not weight.is_cpu:
        network.to(getattr(torch, precision))
        return precision

    network.float()
    if not (kernels.has_avx2() if precision == "int8" else has_bfloat16(weight.device)):
        precision = "float32"
    if not kernels.has_onednn():
        return precision
    parent: Any
    for parent in list(network.modules()):
        if hasattr(parent, "batch_invariant") and precision != "float32":  # our attention, or a pretrained encoder's
            parent.batch_invariant = True
            if has_bfloat16(weight.device):
                parent.bfloat16_from = LONG_TEXT
        for name, child in parent.named_children():
            if isinstance(child, ConcatenatedLinear):
                weights, biases = zip(*((each.weight, each.bias) for each in child.linears), strict=True)
                setattr(parent, name, _frozen(torch.cat(weights), torch.cat(biases), precision))
            elif isinstance(child, nn.Linear) and child.out_features > 1:  # ITC's fertility layer stays exact
                setattr(parent, name, _frozen(child.weight, child.bias, precision))
    return precision


def _frozen(weight: Tensor, bias: Tensor | None, precision: str) -> nn.Module:
    if precision == "int8":
        return Int8Linear(weight, bias)
    return PackedLinear(weight, bias, getattr(torch, precision))
