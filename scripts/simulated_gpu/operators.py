"""CUDA's rules for each operator that reaches a kernel, in the backward pass too."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

from simulated_gpu.state import DeviceError, is_on_gpu, launch, place, tensors_in, thread, wait

aten = torch.ops.aten
COMPOSITE = torch._C.DispatchKey.CompositeImplicitAutograd
CPU_LIBRARIES = ("mkl", "onednn", "quantize", "fbgemm", "nnpack")
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
WITHOUT_KERNEL = {
    aten.empty,
    aten.empty_like,
    aten.empty_strided,
    aten.new_empty,
    aten.new_empty_strided,
    aten._unsafe_view,
}
# Operators whose result is a Python value, or has a shape that depends on values.
WAITING_TAGS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Operators(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Nothing is compiled here, and guarding against that would take longer than most operators."""
        return False

    def __torch_dispatch__(self, op: Any, types: object, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():
            inputs = list(tensors_in(*args, *kwargs.values()))
            if not (any(map(is_on_gpu, inputs)) if inputs else thread.creates_on_gpu):
                return op(*args, **kwargs)
            if any(library in op.name() for library in CPU_LIBRARIES):
                raise DeviceError(f"{op.name()} runs only on a CPU.")
            if _is_composite(op):  # which arrives whole in inference mode, and may hide a wait
                with self:
                    return op._op_dk(COMPOSITE, *args, **kwargs)
            if op is aten.copy_.default and is_on_gpu(args[0]) != is_on_gpu(args[1]):
                return _transfer(*args, **kwargs)

            _refuse_host_tensors(op, args, kwargs, inputs)
            if _waits(op, args, kwargs):
                wait(op.name())
            is_view = op.is_view or torch.Tag.inplace_view in op.tags
            if is_view or op.overloadpacket in WITHOUT_KERNEL or op.namespace == "profiler":
                result = op(*args, **kwargs)
            elif thread.recording is not None:
                result = thread.recording.record(op, args, kwargs)
            else:
                launch(op.name())
                result = op(*args, **kwargs)
            for tensor in tensors_in(result):
                place(tensor, on_gpu=True)
            return result


def written_by(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> list[Tensor]:
    return list(tensors_in(*(args[at] if at < len(args) else kwargs.get(name) for at, name in _written(op))))


@cache
def _written(op: Any) -> list[tuple[int, str]]:
    return [(at, each.name) for at, each in enumerate(op._schema.arguments) if each.is_write]


@cache
def _is_composite(op: Any) -> bool:
    has_kernel = partial(torch._C._dispatch_has_kernel_for_dispatch_key, op.name())
    return has_kernel(COMPOSITE) and not has_kernel("CPU")


def _refuse_host_tensors(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any], inputs: Sequence[Tensor]) -> None:
    """But for scalars that are only read."""
    for tensor in (*(each for each in inputs if each.dim()), *written_by(op, args, kwargs)):
        if not is_on_gpu(tensor):
            raise DeviceError(f"{op.name()} got tensors on the GPU, and one of shape {list(tensor.shape)} on the CPU.")


def _waits(op: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if op.overloadpacket in INDEXING:
        indices = list(tensors_in(args[1]))
        is_fill = op.overloadpacket is not aten.index and len(indices) == 1 and not is_on_gpu(args[2])  # masked_fill
        return not is_fill and any(index.dtype == torch.bool for index in indices)
    return not WAITING_TAGS.isdisjoint(op.tags) and kwargs.get("output_size") is None


def _transfer(destination: Tensor, source: Tensor, non_blocking: bool = False) -> Tensor:
    """A copy to the host that does not wait holds nonsense until something else has waited."""
    name = "a copy to the GPU" if is_on_gpu(destination) else "a copy to the host"
    if thread.recording is not None:
        raise DeviceError(f"a graph cannot record {name}: its replay would not see the host's new values.")
    launch(name)
    if not non_blocking:
        wait(name)
    elif not is_on_gpu(destination):
        thread.on_next_wait.append(partial(destination.copy_, source.clone()))
        return destination.fill_(torch.nan if destination.is_floating_point() else -1)
    return destination.copy_(source)
