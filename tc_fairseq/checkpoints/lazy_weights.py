"""Weights that stay on disk until they are asked for, so that loading need not hold a model twice."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from torch import Tensor, nn

from tc_fairseq.errors import UserError


class LazyWeights(Mapping[str, Tensor]):
    """Each look-up calls that name's reader again."""

    def __init__(self, readers: Mapping[str, Callable[[], Tensor]]) -> None:
        self.readers = readers

    @classmethod
    def without_prefix(cls, prefix: str, weights: Mapping[str, Tensor]) -> LazyWeights:
        return cls({name.removeprefix(prefix): partial(weights.__getitem__, name) for name in weights})

    @classmethod
    def merged(cls, *parts: Mapping[str, Tensor]) -> LazyWeights:
        """As `|` joins dicts, but without reading them."""
        return cls({name: partial(weights.__getitem__, name) for weights in parts for name in weights})

    def __getitem__(self, name: str) -> Tensor:
        return self.readers[name]()

    def __contains__(self, name: object) -> bool:
        return name in self.readers

    def __iter__(self) -> Iterator[str]:
        return iter(self.readers)

    def __len__(self) -> int:
        return len(self.readers)


def load_by_layer(network: nn.Module, weights: Mapping[str, Tensor], each_layer: Callable[[nn.Module], object]) -> None:
    """As `load_state_dict`, but each layer is handed on as soon as it is whole."""
    own = network.state_dict(keep_vars=True)
    if odd := sorted(own.keys() ^ weights.keys()):
        raise UserError(f"the model's weights do not fit its description: only one has {odd[0]}. Copy it again.")
    unread = set(own.values())
    is_shared = not isinstance(weights, LazyWeights)  # with the caller, or with a file that is mapped into memory

    def load(prefix: str) -> None:
        for name in [name for name in own if name.startswith(prefix)]:
            if (tensor := own.pop(name)) not in unread:  # it is tied to an earlier one
                continue
            unread.remove(tensor)
            if (weight := weights[name]).shape != tensor.shape:
                raise UserError(f"the model's {name} is {list(weight.shape)}, not {list(tensor.shape)}. Copy it again.")
            tensor.data = weight.to(tensor.dtype, copy=is_shared).contiguous()

    for prefix, layer in list(_layers(network)):
        load(prefix)
        each_layer(layer)
    load("")


def _layers(module: nn.Module, prefix: str = "") -> Iterator[tuple[str, nn.Module]]:
    """The members of its outermost lists of modules, each with the start of its weights' names."""
    for name, child in module.named_children():
        if isinstance(module, nn.ModuleList) and list(child.parameters()):
            yield f"{prefix}{name}.", child
        else:
            yield from _layers(child, f"{prefix}{name}.")
