"""Make fairseq 0.12 importable on Python 3.15 and torch 2.16.

`fairseq-train` imports fairseq before it reads `--user-dir`, so the plugin comes too late to do this. Instead, Python
calls `install` whenever it starts, in ranks and loader workers too (see setup.py). That only adds a finder: nothing is
imported or changed until fairseq is, and no file ever is.
"""

import sys
lazy import dataclasses
lazy from collections.abc import Callable, Sequence
lazy from functools import partial
lazy from importlib.machinery import ModuleSpec, PathFinder
lazy from types import ModuleType, NoneType, UnionType
lazy from typing import Any

lazy import torch

type Execute = Callable[[ModuleType], None]


def _with_missing_type(execute: Execute, module: ModuleType) -> None:
    """fairseq imports `dataclasses._MISSING_TYPE`, a private name that Python 3.15 no longer has."""
    _lend(dataclasses, "_MISSING_TYPE", type(dataclasses.MISSING), execute, module)


def _with_optional_flags(execute: Execute, module: ModuleType) -> None:
    """fairseq knows an optional type by its printed form, `Optional[str]`, but Python now prints `str | None`."""
    _with_missing_type(execute, module)
    interpret = module.interpret_dc_type

    def unwrap_optional(kind: Any) -> Any:
        if isinstance(kind, UnionType) and NoneType in kind.__args__:
            return next(part for part in kind.__args__ if part is not NoneType)
        return interpret(kind)

    vars(module)["interpret_dc_type"] = unwrap_optional


def _without_torchscript(execute: Execute, module: ModuleType) -> None:
    """Five helpers are decorated with `torch.jit.script`, which torch 2.16 no longer has. They run as plain Python."""
    _lend(torch.jit, "script", lambda function: function, execute, module)


def _lend(owner: ModuleType, name: str, value: object, execute: Execute, module: ModuleType) -> None:
    """Give `owner` a name that it lacks, for only as long as `module` is being imported."""
    if name in vars(owner):
        execute(module)
        return
    setattr(owner, name, value)
    try:
        execute(module)
    finally:
        delattr(owner, name)


MENDS = {
    "fairseq.dataclass.configs": _with_missing_type,
    "fairseq.dataclass.utils": _with_optional_flags,
    "fairseq.models.model_utils": _without_torchscript,
}


class Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in MENDS or (spec := PathFinder.find_spec(name, path)) is None:
            return None
        loader: Any = spec.loader  # each module has its own
        loader.exec_module = partial(MENDS[name], loader.exec_module)
        return spec


def install() -> None:
    if Finder not in sys.meta_path:
        sys.meta_path.insert(0, Finder)
