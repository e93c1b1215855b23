"""Read fairseq checkpoints, ours or stock, without fairseq and without running any code that they hold.

Ours keep a record in fairseq's task state: the format, the model spec, and what the task learnt of its data.
"""

import io
import pickle
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.checkpoints.migrations import FORMAT, migrated_record, migrated_weights
from tc_fairseq.checkpoints.stock import from_stock, stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.networks.network import Network
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import CRITERION, TRANSLATION, ModelSpec
from tc_fairseq.nn.allocator import WithoutInitialisation
from tc_fairseq.text.vocabulary import Vocabulary

WEIGHTS_FILE = "model.pt"  # a model folder's checkpoint
PREFIX = "network."  # where the fairseq model keeps its network

# What fairseq saves besides tensors: its options, and NumPy's BLEU counts. `weights_only` loading must be told of them.
PLAIN_DATA: list[Any] = [
    Namespace,
    *(np.ndarray, np.dtype, np.zeros(0).__reduce__()[0], np.int64(0).__reduce__()[0]),
    *(type(np.dtype(kind)) for kind in (np.int64, np.float64, np.float32)),
]


@dataclass
class SavedModel[Spec: ModelSpec]:
    spec: Spec
    weights: Mapping[str, Tensor]  # under the network's own names

    def network(self) -> Any:
        with torch.random.fork_rng(devices=[]), WithoutInitialisation():  # the caller's random numbers are left alone
            network = self.spec.build()
        network.load_state_dict(self.weights)
        return network


class Checkpoint:
    def __init__(self, path: str | Path) -> None:
        """`path` is a checkpoint, or a model folder."""
        self.path = Path(path) / WEIGHTS_FILE if Path(path).is_dir() else Path(path)
        if not self.path.is_file():
            raise UserError(f"{self.path} does not exist. Name a checkpoint or a model folder.")
        allowed = torch.serialization.get_safe_globals()
        try:
            with torch.serialization.safe_globals([kind for kind in PLAIN_DATA if kind not in allowed]):
                self.state = torch.load(self.path, map_location="cpu", weights_only=True)
            self.options = options_of(self.state.get("args") or self.state["cfg"]["model"])
            self._weights = self.state["model"]
        except pickle.UnpicklingError:
            raise UserError(
                f"{self.path} holds more than weights and options, or is no checkpoint. It was not loaded."
            ) from None
        except RuntimeError, EOFError, OSError, KeyError, AttributeError, IndexError:
            raise UserError(f"{self.path} is damaged, or is no fairseq checkpoint. Name another file.") from None
        self.record = migrated_record(self.state.get("task_state") or {}, self.path)
        self.spec = recorded_spec(self.record)

    @property
    def updates(self) -> int:
        history = self.state.get("optimizer_history")  # which a reader's folder lacked before format 4
        return int(history[-1]["num_updates"]) if history else 0

    def model(self, vocabularies: tuple[Vocabulary, Vocabulary] | None = None) -> SavedModel:
        """A stock checkpoint does not know its `vocabularies`."""
        if (spec := self.spec) is None:
            config = stock_config(self.options)
            if vocabularies is None:
                raise UserError(
                    f"{self.path} is a stock checkpoint, which holds no dictionary. Name its data with --data."
                )
            spec = Seq2SeqSpec(TRANSLATION, config, *vocabularies)
        return SavedModel(spec, weights_for(spec, self._weights))


def options_of(config: Any) -> dict[str, Any]:
    return dict(vars(config) if isinstance(config, Namespace) else config)


def record_of(spec: ModelSpec, **facts: Any) -> dict[str, Any]:
    return {**facts, "format": FORMAT, "spec": spec.to_state()}


def recorded_spec(record: Mapping[str, Any]) -> Any:
    """None for a stock checkpoint."""
    if "spec" not in record:
        return None
    return (ReaderSpec if "pretrained" in record["spec"] else Seq2SeqSpec).from_state(record["spec"])


def weights_for(spec: ModelSpec, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A checkpoint's weights under the network's own names."""
    if any(name.startswith(PREFIX) for name in weights):
        return migrated_weights({name.removeprefix(PREFIX): tensor for name, tensor in weights.items()})
    return from_stock(spec, weights)


def save_portable(
    path: Path, spec: ModelSpec, network: Network, options: Mapping[str, Any], facts: Mapping[str, Any], *, updates: int
) -> None:
    """A checkpoint without the optimiser or the paths of its training. fairseq gives its defaults to all it lacks."""
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": updates}
    state = {
        "args": Namespace(task=spec.task, criterion=CRITERION, data=".", **options, **asdict(spec.config)),
        "model": network.state_dict(prefix=PREFIX),
        "task_state": record_of(spec, **facts),
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    buffer = io.BytesIO()  # writing by itself, torch would not say that the disk is full
    torch.save(state, buffer)
    path.write_bytes(buffer.getbuffer())
