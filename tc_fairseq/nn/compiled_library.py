"""Call what AOTInductor has compiled, through torch's stable C interface.

torch's own Python loader holds the interpreter lock during a call, so workers on other cores would wait for it.
"""

import ctypes
import weakref
from collections.abc import Sequence
from ctypes import byref, c_size_t, c_void_p, py_object
from pathlib import Path

import torch
from torch import Tensor


class CompiledLibrary:
    """A function of tensors with one output. Up to `workers` threads may call it at once."""

    def __init__(self, path: Path, workers: int) -> None:
        library, self._model = ctypes.CDLL(path), c_void_p()
        _check(library.AOTInductorModelContainerCreateWithDevice(byref(self._model), c_size_t(workers), b"cpu", None))
        weakref.finalize(self, library.AOTInductorModelContainerDelete, self._model)
        self._run = library.AOTInductorModelContainerRun
        self._torch = ctypes.PyDLL(torch._C.__file__)  # whose functions, unlike the library's, need the lock

    def __call__(self, inputs: Sequence[Tensor]) -> Tensor:
        handles, output = (c_void_p * len(inputs))(*map(self._handle_of, inputs)), c_void_p()
        _check(self._run(self._model, handles, c_size_t(len(inputs)), byref(output), c_size_t(1), None, None))
        return self._tensor_of(output)

    def _handle_of(self, tensor: Tensor) -> c_void_p:
        """A run deletes the handles that it is given."""
        _check(self._torch.torch_tensor_from_pyobject(py_object(tensor), byref(handle := c_void_p())))
        return handle

    def _tensor_of(self, handle: c_void_p) -> Tensor:
        found: py_object[Tensor] = py_object()
        _check(self._torch.torch_tensor_to_pyobject(handle, None, byref(found)))
        self._torch.aoti_torch_delete_tensor_object(handle)
        tensor = found.value
        ctypes.pythonapi.Py_DecRef(found)  # the reference that torch handed over; `tensor` is another
        return tensor


def _check(status: int) -> None:
    if status:
        raise RuntimeError("the compiled decoder failed, for the reason printed above.")
