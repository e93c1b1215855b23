"""Between lists of token ids and padded tensors."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.text.vocabulary import EOS, PAD


def padded(rows: Sequence[Sequence[int]], *, end: int = EOS, fill: int = PAD) -> Tensor:
    """[batch, time]: each row, `end`, and then padding."""
    batch = np.full((len(rows), max(map(len, rows)) + 1), fill, dtype=np.int64)
    for target, row in zip(batch, rows, strict=True):
        target[: len(row)] = row
        target[len(row)] = end
    return torch.from_numpy(batch)


def is_text(tokens: Tensor) -> Tensor:
    """Where a batch holds neither padding nor a sentence mark."""
    return tokens > EOS


def unpadded(tokens: Tensor) -> list[list[int]]:
    return [[token for token in row if token > EOS] for row in tokens.tolist()]
