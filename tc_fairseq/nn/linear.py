"""Frozen linear layers for the CPU. Each takes and returns float32, and treats every row on its own."""

import torch
from torch import Tensor, nn

from tc_fairseq.nn import kernels

ROUNDER = 1.5 * 2**23  # adding this to a float32 rounds it to an integer, which is then the sum's lowest byte
PACKED_FROM = 2**20  # weights; with fewer, the packed product's slower call costs more than it saves
BLOCK_ROWS = 256  # of a weight are quantised at a time, so that the steps between need little memory


class PackedLinear(nn.Module):
    """In float32 or bfloat16. The weight is laid out once, as oneDNN's kernels read it."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        super().__init__()
        self.dtype = dtype
        self.packed = kernels.pack_floats(weight.to(dtype))
        self.offset = None if bias is None else bias.detach().to(dtype)

    def forward(self, x: Tensor) -> Tensor:
        return kernels.packed_float_product(x.to(self.dtype), self.packed, self.offset).float()


class Int8Linear(nn.Module):
    """In 8 bits, with a scale for each output's weights and a scale for each row of the input."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        # Without VNNI, pairs of products are added in 16 bits. Weights of 7 bits keep those sums from saturating.
        largest = 127 if kernels.has_vnni() else 63
        parts = (_quantised(block, largest) for block in weight.split(BLOCK_ROWS))
        integers, scales, sums = map(torch.cat, zip(*parts, strict=True))
        self.scales = scales / 127
        self.offset = None if bias is None else bias.detach()
        self.is_packed = weight.numel() >= PACKED_FROM or not kernels.has_vnni()
        self.integers = kernels.pack_integers(integers, self.scales) if self.is_packed else integers.T
        # The packed product takes unsigned inputs. They are shifted up, and what that adds is taken off again.
        self.shift, self.kind = (128, torch.uint8) if self.is_packed else (0, torch.int8)
        self.rounder = torch.tensor(ROUNDER + self.shift)
        self.correction = -self.shift * sums * self.scales

    def forward(self, x: Tensor) -> Tensor:
        if x.dim() != 2:
            return self.forward(x.reshape(-1, x.shape[-1])).view(*x.shape[:-1], len(self.scales))
        integers, peaks = self._rounded(x)
        if self.is_packed:
            y = kernels.packed_integer_product(integers, self.integers, self.scales, self.correction)
        else:
            y = kernels.integer_product(integers, self.integers).float().mul_(self.scales)
        return y.mul_(peaks) if self.offset is None else torch.addcmul(self.offset, y, peaks, out=y)

    def _rounded(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Each row in 8 bits, and its peak. A row of zeros divides 0 by 0, but its peak scales any result back to 0."""
        scratch = x.abs()
        peaks = scratch.amax(1, keepdim=True)
        if torch.compiler.is_compiling():
            return ((x * (127 / peaks)).round() + self.shift).to(self.kind), peaks
        torch.add(self.rounder, torch.div(x, peaks, out=scratch), alpha=127, out=scratch)  # several times as fast
        return scratch.view(torch.int32).to(self.kind), peaks


def _quantised(weight: Tensor, largest: int) -> tuple[Tensor, Tensor, Tensor]:
    """Each row as integers of up to `largest`, with its scale and their sum."""
    scales = weight.abs().amax(1).clamp(min=1e-8) / largest
    rounded = (weight / scales[:, None]).round_()
    return rounded.to(torch.int8), scales, rounded.sum(1)
