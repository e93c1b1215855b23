"""Dropout with a cheap mask."""

import torch
from torch import Tensor
from torch.nn import functional as F

LEVELS = 2**16


def dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """On a CPU, torch draws one random number per element, which costs more than the product before it.

    Here one 64-bit draw decides four elements.
    """
    if not training or not rate:
        return x
    if not x.is_cpu:
        return F.dropout(x, rate)
    dropped = min(round(rate * LEVELS), LEVELS - 1)
    bits = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: x.numel()].view(x.shape)
    # Clamping is a comparison that stays in 16 bits, which torch vectorises; it does not vectorise bool masks.
    threshold = dropped - LEVELS // 2
    keep = draws.clamp_(threshold - 1, threshold).sub_(threshold - 1) if dropped else torch.ones_like(draws)
    return x * keep.to(x.dtype).mul_(LEVELS / (LEVELS - dropped))
