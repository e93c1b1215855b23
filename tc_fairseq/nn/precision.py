"""Number formats for training and decoding. They wrap a network from outside and hold none of its arithmetic."""

import warnings
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn

from tc_fairseq.errors import UserError
from tc_fairseq.nn.attention import Attention, SideBySide

PRECISIONS = ("auto", "float32", "bfloat16", "float16", "int8")
LONG_TEXT = 256  # tokens


def check_precision(precision: str) -> None:
    if precision not in PRECISIONS:
        raise UserError(f"the precision must be one of {', '.join(PRECISIONS)}, but is {precision!r}.")


def has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def training_autocast(precision: str, weight: Tensor) -> AbstractContextManager[object]:
    """Mixed precision for one forward pass. fairseq's own --fp16 and --amp, which scale the loss, come first."""
    if torch.is_autocast_enabled(weight.device.type):
        return nullcontext()
    mixed = precision == "bfloat16" or (precision == "auto" and has_bfloat16(weight.device))
    return torch.autocast(weight.device.type, torch.bfloat16, enabled=mixed and weight.dtype == torch.float32)


class PackedLinear(nn.Module):
    """A frozen linear layer whose weight is laid out once, as oneDNN's kernels read it."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype = dtype
        self.packed = torch.ops.mkldnn._reorder_linear_weight(weight.to(dtype), 64)
        self.offset = None if bias is None else bias.detach().to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        product = torch.ops.mkldnn._linear_pointwise.default(x.to(self.dtype), self.packed, self.offset, "none", [], "")
        return product.float()


class Int8Linear(nn.Module):
    """A frozen linear layer in 8 bits: one scale for each output's weights, and one for the input of each call."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        scales = weight.abs().amax(1).clamp(min=1e-8) / 127
        steps, zeros = (weight / scales[:, None]).round_().to(torch.int8), torch.zeros_like(scales).long()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            quantised = torch._make_per_channel_quantized_tensor(steps, scales.double(), zeros, 0)
        self.packed = torch.ops.quantized.linear_prepack(quantised, bias)
        self.product = torch.ops.quantized.linear_dynamic.default.op  # its wrapper searches every argument first
        self.reduce_range = not torch.cpu._is_vnni_supported()  # older instructions overflow on the full 8 bits

    def forward(self, x: Tensor) -> Tensor:
        return self.product(x, self.packed, self.reduce_range)


def freeze_for_decoding(network: nn.Module, precision: str) -> str:
    """Ready a network, in place, to decode on its device. Return the precision that `auto` stood for."""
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
    if precision == "float32" and not torch.backends.mkldnn.is_available():
        return precision
    for parent in list(network.modules()):
        if isinstance(parent, Attention) and precision != "float32" and has_bfloat16(weight.device):
            parent.bfloat16_from = LONG_TEXT
        for name, child in parent.named_children():
            if isinstance(child, SideBySide):
                weights, biases = zip(*((each.weight, each.bias) for each in child.linears), strict=True)
                setattr(parent, name, _frozen(torch.cat(weights), torch.cat(biases), precision))
            elif isinstance(child, nn.Linear) and child.out_features > 1:  # fertility is ranked, so it stays exact
                setattr(parent, name, _frozen(child.weight, child.bias, precision))
    return precision


def _frozen(weight: Tensor, bias: Tensor | None, precision: str) -> nn.Module:
    return Int8Linear(weight, bias) if precision == "int8" else PackedLinear(weight, bias, getattr(torch, precision))
