"""What a decoder knows of its cache. A CPU's is sparse, and a GPU's is dense."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.nn.embedding import RelativePositions


class Table(Protocol):
    """One layer's keys and values, with the entries among them that each hypothesis may see."""

    @property
    def heads(self) -> int:
        """A layer's second memory is stored as further heads."""

    def store(self, keys_and_values: Tensor) -> None:
        """Write those of each hypothesis's last token, [hypotheses, 2 * dim]."""

    def attend(self, queries: Tensor, weights: list[Tensor] | None = None) -> Tensor:
        """Eq. 1 on [hypotheses, dim] queries. `weights`, if given, receives each head's attention."""


class Cache(Protocol):
    position: int | Tensor  # of the next token
    strength: Tensor | None  # of each hypothesis's second memory
    is_empty: bool

    def advance(self, relative: RelativePositions | None) -> tuple[Tensor, Sequence[Table], Sequence[Table]]:
        """Claim an entry for each hypothesis's last token. Return its position, each layer's past, and its memories."""


def pad_time(tensor: Tensor, time: int, fill: float) -> Tensor:
    """Pad [batch, time, ...]."""
    missing = time - tensor.shape[1]
    return F.pad(tensor, (0, 0) * (tensor.dim() - 2) + (0, missing), value=fill) if missing else tensor
