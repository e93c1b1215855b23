"""What encoders make and attention reads."""

from typing import NamedTuple

from torch import Tensor


class Memory(NamedTuple):
    states: Tensor  # [batch, time, dim]
    mask: Tensor  # [batch, time], true at real positions
    strength: Tensor | None = None  # [batch], for a backbone: 1 fuses the row as the paper does, 0 bypasses fusion


class Encoding(NamedTuple):
    """A source as an encoder hands it to a compressor."""

    tokens: Tensor  # [batch, time]
    embeddings: Tensor  # [batch, time, dim], without positions
    memory: Memory
    # [batch, time], where a row holds a prefix or several sentences: the text (1 or 2) that each token is in, or 0
    texts: Tensor | None = None
