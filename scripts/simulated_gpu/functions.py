"""What Python sees of the simulated GPU: a tensor's device, `device=`, and the ways to and from the host."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_map_only

from simulated_gpu.state import GPU, DeviceError, is_on_gpu, place, tensors_in, thread

PROPERTIES = {Tensor.device.__get__: GPU, Tensor.is_cuda.__get__: True, Tensor.is_cpu.__get__: False}  # type: ignore[attr-defined]
FROM_DATA = {torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor, Tensor.new}
# CUDA's autocast runs these in float32. The CPU's, which stands in for it, does not.
IN_FLOAT32 = {"layer_norm", "softmax", "log_softmax", "sum", "cumsum", "exp", "log", "pow", "rsqrt", "norm"}


class Functions(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None) -> Any:
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        if name == "__get__":
            return PROPERTIES[function] if function in PROPERTIES and is_on_gpu(args[0]) else function(*args)
        if function in MOVES:
            return MOVES[function](*args, **kwargs)

        on_gpu = any(map(is_on_gpu, tensors_in(*args)))
        if on_gpu and function is Tensor.numpy:
            raise DeviceError("a tensor on the GPU has no NumPy view. Copy it to the host first.")
        if on_gpu and function is Tensor.tolist:
            return _to(args[0], "cpu").tolist()
        if name in ("__getitem__", "__setitem__") and is_on_gpu(args[0]):
            args = (args[0], _index_on_gpu(args[1]), *args[2:])
        if on_gpu and name in IN_FLOAT32 and "out" not in kwargs and torch.is_autocast_enabled("cpu"):
            args = tree_map_only(Tensor, lambda each: each.float() if each.is_floating_point() else each, args)
        if names_device := kwargs.get("device") is not None and function is not torch._C._nn._parse_to:
            on_gpu = _is_gpu(kwargs["device"])
            kwargs["device"] = "cpu" if on_gpu else kwargs["device"]

        before, thread.creates_on_gpu = thread.creates_on_gpu, on_gpu
        try:
            # The inner calls of one such as `backward` must be seen too. One that wraps a C++ method would recurse.
            if isinstance(function, FunctionType) and not hasattr(torch._C.TensorBase, name):
                with self:
                    return torch.overrides.redispatch_function(function, types, args, kwargs)
            result = function(*args, **kwargs)
        finally:
            thread.creates_on_gpu = before
        if function in FROM_DATA and (on_gpu or (names_device and is_on_gpu(result))):
            return _to(result, GPU if on_gpu else "cpu")
        if names_device and isinstance(result, Tensor):
            place(result, on_gpu=on_gpu)
        return result


def _is_gpu(device: str | int | torch.device) -> bool:
    return isinstance(device, int) or torch.device(device).type == "cuda"


def _index_on_gpu(index: Any) -> Any:
    """CUDA takes indices from the host, but waits for their copy."""
    if isinstance(index, tuple):
        return tuple(map(_index_on_gpu, index))
    if isinstance(index, list):
        index = np.array(index, dtype=None if index else np.int64)
    return _to(torch.as_tensor(index), GPU) if isinstance(index, np.ndarray | Tensor) and index.ndim else index


def _to(tensor: Tensor, *args: Any, **options: Any) -> Tensor:
    """`Tensor.to`, in its three forms."""
    if args and isinstance(args[0], Tensor):
        args = (GPU if is_on_gpu(args[0]) else args[0].device, args[0].dtype, *args[1:])
    elif args and isinstance(args[0], torch.dtype):
        args = (None, *args)
    options |= zip(("device", "dtype", "non_blocking", "copy"), args, strict=False)
    to_gpu = is_on_gpu(tensor) if options.get("device") is None else _is_gpu(options["device"])
    if to_gpu == is_on_gpu(tensor):
        if to_gpu:
            options["device"] = None
        return tensor.to(**options)
    moved = torch.empty_like(tensor, dtype=options.get("dtype"))
    place(moved, on_gpu=to_gpu)
    return moved.copy_(tensor, options.get("non_blocking", False))


def _cuda(tensor: Tensor, device: object = None, non_blocking: bool = False) -> Tensor:
    return _to(tensor, GPU, non_blocking=non_blocking)


MOVES: dict[object, Callable[..., Tensor]] = {
    Tensor.to: _to,
    Tensor.type_as: _to,
    Tensor.cpu: lambda tensor: _to(tensor, "cpu"),
    Tensor.cuda: _cuda,
}
