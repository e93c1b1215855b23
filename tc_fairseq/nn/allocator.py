"""Build a network whose weights are about to be loaded."""

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode


class WithoutInitialisation(TorchFunctionMode):
    """Its matrices have a shape but no memory, and no random numbers are drawn. `load_by_layer` fills them."""

    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.__name__.endswith(("uniform_", "normal_")):
            return args[0] if args else kwargs["tensor"]
        made = func(*args, **(kwargs or {}))
        return made.new_zeros(()).expand_as(made) if func is torch.empty and made.dim() == 2 else made
