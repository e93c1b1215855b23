"""Read fairseq checkpoints, ours or stock, without fairseq and without running any code that they hold."""

import io
import pickle
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import torch

from tc_fairseq.checkpoints.stock import from_stock, stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.networks.spec import CRITERION, TRANSLATION, ModelSpec, Network
from tc_fairseq.nn.allocator import WithoutInitialisation
from tc_fairseq.text.vocabulary import Vocabulary

FORMAT = 3  # the settings that an earlier format lacks take their defaults, and its weights are `migrated`
WEIGHTS_FILE = "model.pt"  # a model folder's checkpoint
PREFIX = "network."  # where the fairseq model keeps its network


def allow_fairseq_checkpoints() -> None:
    """Let `weights_only` loading accept the plain data that fairseq saves: its options, and NumPy's BLEU counts."""
    numbers = [type(np.dtype(kind)) for kind in (np.int64, np.float64, np.float32)]
    builders = [np.zeros(0).__reduce__()[0], np.int64(0).__reduce__()[0]]
    torch.serialization.add_safe_globals([Namespace, np.ndarray, np.dtype, *numbers, *builders])  # type: ignore[list-item]


def task_state(spec: ModelSpec, source_lang: str, target_lang: str) -> dict[str, Any]:
    """fairseq itself does not record a language pair that it inferred."""
    return {"format": FORMAT, "blueprint": spec.to_state(), "languages": [source_lang, target_lang]}


def portable_checkpoint(
    spec: ModelSpec, network: Network, options: Mapping[str, str], *, updates: int
) -> dict[str, Any]:
    """A checkpoint without the optimiser or the paths of its training. fairseq gives its defaults to all it lacks."""
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": updates}
    return {
        "args": Namespace(task=spec.task, criterion=CRITERION, data=".", **options, **asdict(spec.config)),
        "model": network.state_dict(prefix=PREFIX),
        "task_state": task_state(spec, options["source_lang"], options["target_lang"]),
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }


def save_checkpoint(state: Mapping[str, Any], path: Path) -> None:
    buffer = io.BytesIO()  # writing by itself, torch would turn a full disk into a riddle
    torch.save(state, buffer)
    path.write_bytes(buffer.getvalue())


def saved_spec(state: Mapping[str, Any], name: object) -> ModelSpec | None:
    """The spec in a checkpoint's task state. A stock checkpoint has none."""
    if "blueprint" not in state:
        return None
    check_format(state["format"], name)
    return ModelSpec.from_state(state["blueprint"])


def check_format(version: int, name: object) -> None:
    if version > FORMAT:
        raise UserError(f"{name} has format {version}, but this tc_fairseq reads up to format {FORMAT}. Upgrade it.")


def options_of(config: Any) -> dict[str, Any]:
    return dict(vars(config) if isinstance(config, Namespace) else config)


class Checkpoint:
    def __init__(self, path: str | Path) -> None:
        """`path` is a checkpoint, or a model folder."""
        self.path = Path(path) / WEIGHTS_FILE if Path(path).is_dir() else Path(path)
        if not self.path.is_file():
            raise UserError(f"{self.path} does not exist. Name a checkpoint or a model folder.")
        allow_fairseq_checkpoints()
        try:
            self.state = torch.load(self.path, map_location="cpu", weights_only=True)
            self.options = options_of(self.state.get("args") or self.state["cfg"]["model"])
            self.state["model"] = migrated(self.state["model"])
        except pickle.UnpicklingError:
            raise UserError(
                f"{self.path} holds more than weights and options, or is no checkpoint. It was not loaded."
            ) from None
        except RuntimeError, EOFError, OSError, KeyError, AttributeError, IndexError:
            raise UserError(f"{self.path} is damaged, or is no fairseq checkpoint. Name another file.") from None
        self.saved = saved_spec(self.state.get("task_state") or {}, self.path)

    @property
    def updates(self) -> int:
        return int(self.state["optimizer_history"][-1]["num_updates"])

    def spec(self, vocabularies: tuple[Vocabulary, Vocabulary] | None = None) -> ModelSpec:
        """A stock checkpoint does not know its `vocabularies`."""
        if self.saved:
            return self.saved
        config = stock_config(self.options)
        if vocabularies is None:
            raise UserError(f"{self.path} is a stock checkpoint, which holds no dictionary. Name its data with --data.")
        return ModelSpec(TRANSLATION, config, *vocabularies)

    def network(self, vocabularies: tuple[Vocabulary, Vocabulary] | None = None) -> Network:
        return network_of(self.spec(vocabularies), self.state["model"])


def migrated(weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Before format 3, encoder-side fusion had no residual."""
    fusion = f"{PREFIX}encoder.fusion.encoder_side."
    closed = {f"{fusion}residual": torch.zeros(())} if f"{fusion}attention.output.bias" in weights else {}
    return closed | dict(weights)


def network_of(spec: ModelSpec, weights: Mapping[str, torch.Tensor]) -> Network:
    with WithoutInitialisation():
        network = spec.build()
    network.load_state_dict(weights_for(network, weights))
    return network


def weights_for(network: Network, weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """A checkpoint's weights under the network's own names."""
    if any(name.startswith(PREFIX) for name in weights):
        return {name.removeprefix(PREFIX): tensor for name, tensor in migrated(weights).items()}
    own = network.state_dict()
    converted = from_stock(weights, list(own))
    for name in ("encoder.base.embedding.weight", "decoder.embedding.weight"):
        if len(converted[name]) != len(own[name]):
            raise UserError(
                f"the stock checkpoint has {len(converted[name]):,} symbols where the dictionary has "
                f"{len(own[name]):,}. Use the dictionaries that it was trained with."
            )
    return converted
