"""A training's forward and backward pass as one CUDA graph for each shape of batch."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from tc_fairseq.nn import graphs

MOST_GRAPHS = 1024

type Tensors = dict[str, Tensor]
type LossFunction = Callable[[Tensors], Tensors]


class ReplayedLoss:
    """Gives the losses of a batch, of which the first has a gradient.

    The gradient is taken with the losses, and handed over in the backward pass. So accumulation and distributed
    training work as ever, but a loss scale comes too late to protect float16.
    """

    def __init__(self, module: nn.Module) -> None:
        self.weights = [weight for weight in module.parameters() if weight.requires_grad]
        self.gradient: Tensor | None = None  # of all weights, end to end; every graph writes here
        self.seen: set[object] = set()
        self.replays: dict[object, tuple[Tensors, Callable[[], Tensors]]] = {}

    def __call__(self, module: nn.Module, function: LossFunction, batch: Tensors) -> Tensors:
        """A shape is recorded when it comes for the second time."""
        shape = tuple((name, tensor.shape) for name, tensor in batch.items())
        if shape not in self.replays:
            device = next(iter(batch.values())).device
            is_due = shape in self.seen and len(self.replays) < MOST_GRAPHS
            if not (is_due and graphs.are_wanted() and graphs.has_room(device)):
                self.seen.add(shape)
                return function(batch)
            self._record(module, function, shape, {name: tensor.clone() for name, tensor in batch.items()})

        inputs, replay = self.replays[shape]
        for name, tensor in batch.items():
            inputs[name].copy_(tensor)
        losses = {name: loss.clone() for name, loss in replay().items()}
        first = next(iter(losses))
        return losses | {first: _WithGradient.apply(losses[first], self.gradient, *self.weights)}

    def _record(self, module: nn.Module, function: LossFunction, shape: object, inputs: Tensors) -> None:
        if self.gradient is None:
            self.gradient = torch.cat([weight.detach().flatten() for weight in self.weights])

        def both_passes() -> Tensors:
            with _aliased(module, self.weights) as aliases:
                losses = function(inputs)
            gradients = torch.autograd.grad(next(iter(losses.values())), aliases, materialize_grads=True)
            torch.cat([gradient.flatten() for gradient in gradients], out=self.gradient)
            return {name: loss.detach() for name, loss in losses.items()}

        self.replays[shape] = inputs, graphs.captured(both_passes, module)


@contextmanager
def _aliased(module: nn.Module, weights: list[nn.Parameter]) -> Iterator[list[nn.Parameter]]:
    """Put new parameters on the same memory in place of these, whose gradients belong to a stream that is not recorded.

    torch's `functional_call` would not restore a module that has two parents, such as a shared embedding.
    """
    aliases = {weight: nn.Parameter(weight.detach()) for weight in weights}
    places = [(each, *named) for each in module.modules() for named in each.named_parameters(recurse=False)]
    for each, name, weight in places:
        setattr(each, name, aliases.get(weight, weight))
    try:
        yield list(aliases.values())
    finally:
        for each, name, weight in places:
            setattr(each, name, weight)


class _WithGradient(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, loss: Tensor, gradient: Tensor, *weights: Tensor) -> Tensor:
        ctx.gradient, ctx.shapes = gradient, [weight.shape for weight in weights]
        return loss.clone()

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        parts = (ctx.gradient * scale).split([shape.numel() for shape in ctx.shapes])
        return None, None, *map(Tensor.view, parts, ctx.shapes, strict=True)
