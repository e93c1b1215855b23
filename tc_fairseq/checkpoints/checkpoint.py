"""Read fairseq checkpoints, ours or stock, without fairseq and without running any code that they hold.

Ours keep a record in fairseq's task state: the format, the model spec, and what the task learnt of its data.
"""

import io
import pickle
import struct
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from tc_fairseq.checkpoints.integrity import check_checkpoint, check_contents, check_files, is_zip
from tc_fairseq.checkpoints.lazy_weights import load_by_layer
from tc_fairseq.checkpoints.migrations import FORMAT, migrated_record, migrated_weights, options_given_before_4
from tc_fairseq.checkpoints.settings import COMPRESSOR_FOLDER, Seq2SeqSettings, Settings, has_settings
from tc_fairseq.checkpoints.stock import from_stock, stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.networks.network import Network
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec, spec_from_state
from tc_fairseq.networks.spec import COMPRESSION, CRITERION, TRANSLATION, ModelSpec
from tc_fairseq.nn.allocator import WithoutInitialisation
from tc_fairseq.search.options import SearchOptions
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

    def network(self, each_layer: Callable[[nn.Module], object] = lambda _: None) -> Any:
        """`each_layer` may convert a layer as soon as it is loaded. The whole model then never exists in float32."""
        with torch.random.fork_rng(devices=[]), WithoutInitialisation():  # the caller's random numbers are left alone
            network = self.spec.build()
        load_by_layer(network, self.weights, each_layer)
        return network


class Checkpoint:
    def __init__(self, path: str | Path, *, mapped: bool = False) -> None:
        """`path` is a checkpoint, or a model folder, all of whose files are then checked.

        `mapped` leaves each weight on disk until it is used.
        """
        self.path = Path(path) / WEIGHTS_FILE if Path(path).is_dir() else Path(path)
        folder = self.path.parent
        self.settings = Settings.read(folder) if self.path.name == WEIGHTS_FILE and has_settings(folder) else None
        if self.settings:
            check_files(self.path, self.settings)
        elif self.path.is_file():
            check_checkpoint(self.path)
        else:
            raise UserError(f"{self.path} does not exist. Name a checkpoint or a model folder.")

        self.state = _load(self.path, mapped=mapped)
        self.options, self.task_options = (
            options_of(self.state.get("args") or self.state["cfg"].get(part) or {}) for part in ("model", "task")
        )
        self.record = migrated_record(self.state.get("task_state") or {}, self.path)
        self.spec = recorded_spec(self.record)
        if self.settings and self.spec:
            check_contents(folder, self.settings, self.spec, self.record.get("languages", ()))

    @property
    def updates(self) -> int:
        history = self.state.get("optimizer_history")  # which a reader's folder lacked before format 4
        return int(history[-1]["num_updates"]) if history else 0

    @property
    def given(self) -> dict[str, Any]:
        """The decoding options that its training or its export was given, and that a folder's config.json has."""
        given = self.record.get("given")
        if given is None:
            given = options_given_before_4(self.task_options, exported=bool(self.state.get("args")))
        if not isinstance(settings := self.settings, Seq2SeqSettings):
            return dict(given)
        edited = {}
        if settings.task == COMPRESSION:
            edited = {
                "length_alpha": settings.length_penalty,
                "coverage_beta": settings.search.get("beta", SearchOptions.beta),
                "kept_words": settings.kept_words,
            }
        if settings.ratio != self.spec.config.compression_ratio or self.bundled_compressor:
            edited["compression_ratio"] = settings.ratio
        return {**given, **edited}

    @property
    def bundled_compressor(self) -> Path | None:
        folder = self.path.with_name(COMPRESSOR_FOLDER)
        return folder if self.settings and folder.exists() else None

    @property
    def moving_average(self) -> dict[str, Tensor]:
        """The weights that --store-ema keeps, if any. How far a fusion has faded in is no weight."""
        extra = self.state.get("extra_state") or {}
        average = extra.get("ema_fp32_params") or extra.get("ema") or {}
        return {name: tensor for name, tensor in average.items() if not name.endswith("fusion.strength")}

    def model(self, vocabularies: tuple[Vocabulary, Vocabulary] | None = None, *, ema: bool = False) -> SavedModel:
        """A stock checkpoint does not know its `vocabularies`. With `ema`, take the moving average if there is one."""
        if (spec := self.spec) is None:
            config = stock_config(self.options)
            if vocabularies is None:
                raise UserError(
                    f"{self.path} is a stock checkpoint, which holds no dictionary. Name its data with --data."
                )
            spec = Seq2SeqSpec(TRANSLATION, config, *vocabularies)
        return SavedModel(spec, weights_for(spec, self.state["model"] | (self.moving_average if ema else {})))


def _load(path: Path, *, mapped: bool) -> dict[str, Any]:
    allowed = torch.serialization.get_safe_globals()
    try:
        with torch.serialization.safe_globals([kind for kind in PLAIN_DATA if kind not in allowed]):
            state = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped and is_zip(path))
    except pickle.UnpicklingError:
        raise UserError(
            f"{path} is no fairseq checkpoint, or holds more than weights and options. It was not loaded."
        ) from None
    except RuntimeError, EOFError, OSError, LookupError, AttributeError, ValueError, struct.error:
        state = None
    if not (isinstance(state, dict) and "model" in state and (state.get("args") or state.get("cfg"))):
        raise UserError(f"{path} is damaged, or is no fairseq checkpoint. Name another file.")
    return state


def options_of(config: Any) -> dict[str, Any]:
    return dict(vars(config) if isinstance(config, Namespace) else config)


def record_of(spec: ModelSpec, **facts: Any) -> dict[str, Any]:
    return {**facts, "format": FORMAT, "spec": spec.to_state()}


def recorded_spec(record: Mapping[str, Any]) -> Any:
    """None for a stock checkpoint."""
    return spec_from_state(record["spec"]) if "spec" in record else None


def weights_for(spec: ModelSpec, weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """A checkpoint's weights under the network's own names."""
    if any(name.startswith(PREFIX) for name in weights):
        return migrated_weights({name.removeprefix(PREFIX): tensor for name, tensor in weights.items()})
    return dict(from_stock(spec, weights))


def save_portable(
    path: Path, spec: ModelSpec, network: Network, options: Mapping[str, Any], facts: Mapping[str, Any], *, updates: int
) -> None:
    """A checkpoint without the optimiser or the paths of its training. fairseq gives its defaults to all it lacks."""
    history = {"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": updates}
    config = asdict(spec.config) | {"compression_ratio": None}  # which `from_pretrained` would take for a flag
    state = {
        "args": Namespace(task=spec.task, criterion=CRITERION, data=".", **options, **config),
        "model": network.state_dict(prefix=PREFIX),
        "task_state": record_of(spec, **facts),
        "optimizer_history": [history],
        "extra_state": {"train_iterator": {"epoch": 1, "iterations_in_epoch": 0}},
    }
    buffer = io.BytesIO()  # writing by itself, torch would not say that the disk is full
    torch.save(state, buffer)
    path.write_bytes(buffer.getbuffer())
