"""What every network has."""

from typing import Any

from torch import Tensor, nn

from tc_fairseq.backbone.aided import AidedEncoder


class Network(nn.Module):
    def __init__(self, encoder: AidedEncoder) -> None:
        super().__init__()
        self.encoder = encoder

    def compression_losses(self, source: Any, target: Tensor, kept: Tensor, *, smoothing: float) -> dict[str, Tensor]:
        """Its manner's losses on a batch of compression pairs."""
        assert self.encoder.manner is not None
        return self.encoder.manner.losses(self.encoder.base(source), target, kept, smoothing)
