"""What pretrained encoders need to survive 8 bits."""

import torch
from torch import Tensor, nn


class _ScaledPerToken(nn.Module):
    """The same linear function, computed on tokens that are scaled to one range."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self.bias = nn.Parameter(torch.zeros(())) if linear.bias is None else linear.bias
        self.product = linear
        linear.register_parameter("bias", None)

    def forward(self, x: Tensor) -> Tensor:
        scales = x.abs().amax(-1, keepdim=True).clamp_(min=1e-8)
        return self.product(x / scales).mul_(scales).add_(self.bias)


def scale_per_token(encoder: nn.Module) -> None:
    """A few tokens have huge activations. With one scale for a whole batch, ALBERT's states turn into noise."""
    for parent in list(encoder.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, _ScaledPerToken(child))
