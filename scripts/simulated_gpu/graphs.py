"""A stand-in for `tc_fairseq.nn.graphs.captured`. A replay runs the recorded operators, and none of the Python."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from simulated_gpu.operators import written_by
from simulated_gpu.state import is_on_gpu, launch, on_plain_cpu, tensors_in, thread

REPLAY = "the replay of a graph"


class Graph:
    def __init__(self) -> None:
        self.kernels: list[tuple[Any, ...]] = []  # each operator, its arguments, its keywords and its outputs
        self.overwritten: list[tuple[Tensor, Tensor]] = []

    def record(self, op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """The operator has to run, for the shapes of its results. `undo` takes back what it wrote."""
        self.overwritten += [(_fixed(tensor), tensor.clone()) for tensor in written_by(op, args, kwargs)]
        arguments = tree_map_only(Tensor, _fixed, (args, kwargs))
        result = op(*args, **kwargs)
        self.kernels.append((op, *arguments, [tensor.detach() for tensor in tensors_in(result)]))
        return result

    def undo(self) -> None:
        with on_plain_cpu():
            while self.overwritten:
                Tensor.copy_(*self.overwritten.pop())

    def replay(self) -> None:
        launch(REPLAY)
        with on_plain_cpu():
            for op, args, kwargs, outputs in self.kernels:
                for output, fresh in zip(outputs, tensors_in(op(*args, **kwargs)), strict=True):
                    output.copy_(fresh)


def captured[Outputs](function: Callable[[], Outputs], owner: object) -> Callable[[], Outputs]:
    graph, random_state = Graph(), torch.get_rng_state()
    thread.recording = graph
    try:
        outputs = function()
    finally:
        thread.recording = None
        graph.undo()
        torch.set_rng_state(random_state)

    def replay() -> Outputs:
        graph.replay()
        return outputs

    return replay


def _fixed(tensor: Tensor) -> Tensor:
    """A graph keeps the address and the shape of a tensor on the GPU, and the value of a scalar on the host."""
    return tensor.detach() if is_on_gpu(tensor) else tensor.clone()
