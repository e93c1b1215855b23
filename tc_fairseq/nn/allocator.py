"""Build a network without drawing its weights."""

from collections.abc import Callable
from typing import Any

from torch.overrides import TorchFunctionMode


class WithoutInitialisation(TorchFunctionMode):
    """Build a network whose weights are about to be loaded: no random numbers are drawn, which takes seconds."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__.endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))
