"""The CPU's matrix products that torch has no public name for. No other file may call a private operator.

torch's own compiler emits these operators, and all of them take plain tensors.
"""

import functools
import os
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F

TYPICAL_ROWS = 64  # oneDNN chooses a weight's layout for this many; any number can be multiplied by it
ROW_COUNT_BITS = 4  # a product's number of rows is rounded up to this many significant bits
NO_ZERO_POINT = torch.zeros(1, dtype=torch.int32, device="cpu")
POINTWISE = [1, 1], [0, 0], [1, 1], 1  # a 1x1 convolution's stride, padding, dilation and groups

integer_product = torch._int_mm  # int8 [rows, inputs] @ int8 [inputs, outputs] -> int32


def has_onednn() -> bool:
    return torch.backends.mkldnn.is_available()


def has_native_bfloat16() -> bool:
    """Whether the processor has bfloat16 instructions, and `ONEDNN_MAX_CPU_ISA` lets oneDNN use them."""
    features = torch.cpu.get_capabilities()
    emulated = os.environ.get("ONEDNN_MAX_CPU_ISA", "").upper() in ("AVX512_CORE", "AVX512_CORE_VNNI")
    native = bool(features.get("avx512_bf16")) and not emulated
    return native and has_onednn() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


@functools.cache
def has_vnni() -> bool:
    """Whether `integer_product` is fast and exact. On older instructions its sums saturate."""
    if not (has_onednn() and torch.cpu.get_capabilities().get("avx512_vnni")):
        return False
    largest = torch.full((64, 64), 127, dtype=torch.int8)  # tried, since `ONEDNN_MAX_CPU_ISA` can forbid VNNI
    return bool((integer_product(largest, largest.T) == 64 * 127**2).all())


def has_avx2() -> bool:
    return has_onednn() and bool(torch.cpu.get_capabilities().get("avx2"))


def pack_floats(weight: Tensor) -> Tensor:
    return torch.ops.mkldnn._reorder_linear_weight(weight, TYPICAL_ROWS)


def packed_float_product(x: Tensor, packed: Tensor, bias: Tensor | None) -> Tensor:
    return _in_few_shapes(torch.ops.mkldnn._linear_pointwise.default, x, packed, bias, "none", [], "")


def pack_integers(weight: Tensor, scales: Tensor) -> Tensor:
    """Without VNNI, oneDNN's linear layer lays its weights out again in every call. Its 1x1 convolution does not."""
    if has_vnni():
        return torch.ops.onednn.qlinear_prepack(weight, [TYPICAL_ROWS, weight.shape[1]])
    return torch.ops.onednn.qconv_prepack(weight[..., None, None], scales, 1.0, 0, *POINTWISE, None)


def packed_integer_product(x: Tensor, packed: Tensor, scales: Tensor, bias: Tensor) -> Tensor:
    """`x @ weight.T * scales + bias` in float32. `x` must be uint8: in int8 this is thousands of times slower."""
    operands = 1.0, 0, packed, scales, NO_ZERO_POINT, bias  # the input's scale and zero point, then the weight's
    output: tuple[object, ...] = 1.0, 0, torch.float32, "none", [], ""  # no scale, no zero point, no activation
    if has_vnni():
        return _in_few_shapes(torch.ops.onednn.qlinear_pointwise.default, x, *operands, *output)
    return _in_few_shapes(_convolution, x, *operands, *POINTWISE, *output)


def _convolution(x: Tensor, *arguments: object) -> Tensor:
    """Each row is a pixel of an image that is one pixel high, with its channels last."""
    image = x.view(1, 1, *x.shape).permute(0, 3, 1, 2)
    return torch.ops.onednn.qconv_pointwise.default(image, *arguments).squeeze((0, 2)).T


def padded_rows(rows: int) -> int:
    """oneDNN compiles and keeps a kernel for each shape, half a megabyte each. Rows are padded so that shapes recur."""
    return rows + -rows % 2 ** max(0, rows.bit_length() - ROW_COUNT_BITS)


def _in_few_shapes(product: Callable[..., Tensor], x: Tensor, *arguments: object) -> Tensor:
    rows = x.numel() // x.shape[-1]
    if torch.compiler.is_compiling() or not (missing := padded_rows(rows) - rows):  # a compiled step comes padded
        return product(x, *arguments)
    padded = F.pad(x.reshape(rows, -1), (0, 0, 0, missing))
    return product(padded, *arguments)[:rows].view(*x.shape[:-1], -1)
