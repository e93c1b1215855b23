"""A reader in a checkpoint, and a new reader's first weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from tc_fairseq.checkpoints.checkpoint import FORMAT, PREFIX, Checkpoint, check_format
from tc_fairseq.corpora.nli import LABELS
from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.config import CHOICE_READING, ENTAILMENT, ReaderConfig
from tc_fairseq.networks.readers.network import ReaderNetwork, ReaderSpec
from tc_fairseq.networks.readers.pretrained import Pretrained, fetch

# What a reader takes over from the one that it starts from, unless it is told otherwise.
_INHERITED = ("encoder", "text_order", "no_fusion_ffn", "text_predictor", "nat_")


def reader_state(spec: ReaderSpec, *, compressor: str | None, abstains: bool) -> dict[str, Any]:
    """fairseq's task state. A reader `abstains` if it has learned from questions without an answer."""
    return {"format": FORMAT, "reader": spec.to_state(), "compressor": compressor, "abstains": abstains}


def is_reader(checkpoint: Checkpoint) -> bool:
    return "reader" in (checkpoint.state.get("task_state") or {})


class SavedReader:
    def __init__(self, path: str | Path) -> None:
        """`path` is a checkpoint, or a model folder."""
        checkpoint = Checkpoint(path)
        if not is_reader(checkpoint):
            raise UserError(f"{path} is no reader. Name a checkpoint or a model folder of an aided_reader.")
        state = checkpoint.state["task_state"]
        check_format(state["format"], path)
        self.spec = ReaderSpec.from_state(state["reader"])
        self.compressor, self.abstains = state["compressor"], state["abstains"]
        self.weights = {name.removeprefix(PREFIX): tensor for name, tensor in checkpoint.state["model"].items()}

    def network(self) -> ReaderNetwork:
        with torch.random.fork_rng(devices=[]):  # reading a model leaves the caller's random numbers alone
            network = self.spec.build()
        network.load_state_dict(self.weights)
        return network

    def weights_for(self, task: str) -> dict[str, Tensor]:
        """After entailment, an option's score starts as how far the passage entails it."""
        if (self.spec.task, task) != (ENTAILMENT, CHOICE_READING):
            return self.weights
        # At full strength the scores are overconfident, and the first updates answer by flattening them.
        contrast = torch.tensor([[(label == "entailment") - 1 / len(LABELS) for label in LABELS]]) / 2
        names = ("head.output.weight", "head.output.bias")
        return self.weights | {name: contrast @ self.weights[name].float() for name in names}

    def successor(self, task: str, options: Mapping[str, Any]) -> ReaderSpec:
        """The spec of a reader that starts from this one, and so needs no hub."""
        own, given = self.spec.config, ReaderConfig.given(options)
        if given.get("encoder", own.encoder) != own.encoder:
            raise UserError(f"the model to start from is built on {own.encoder}. Leave out --encoder.")
        inherited = {name: value for name, value in vars(own).items() if name.startswith(_INHERITED)}
        return _spec(task, inherited | given, self.spec.pretrained)


def new_reader(
    task: str, options: Mapping[str, Any], warm_start: str | None = None
) -> tuple[ReaderSpec, ReaderNetwork]:
    """A reader with the weights of its pretrained encoder, or with all that it shares with an earlier reader."""
    config = ReaderConfig.of(task, options)  # a mistake is refused before anything is downloaded
    if warm_start:
        earlier = SavedReader(warm_start)
        spec, weights = earlier.successor(task, options), earlier.weights_for(task)
    else:
        fetched = fetch(config.encoder)
        order = {"text_order": "question_first"} if fetched.has_span_head else {}  # as transformers trains such heads
        spec, weights = _spec(task, order | ReaderConfig.given(options), fetched.pretrained), fetched.weights
    network = spec.build()
    _load_shared(network, weights)
    return spec, network


def _spec(task: str, options: Mapping[str, Any], pretrained: Pretrained) -> ReaderSpec:
    length = {"max_seq_len": min(ReaderConfig.max_seq_len, pretrained.positions)}
    return ReaderSpec(task, ReaderConfig.of(task, {**length, **options}), pretrained)


def _load_shared(network: ReaderNetwork, weights: Mapping[str, Tensor]) -> None:
    """The encoder, ITC and the fusion are each taken whole, or not at all."""
    own = network.state_dict()
    for part in ("encoder.base.", "encoder.manner.", "encoder.fusion."):
        mine, theirs = ({name: w.shape for name, w in each.items() if name.startswith(part)} for each in (own, weights))
        if mine and theirs and mine != theirs:
            name = min(mine.items() ^ theirs.items())[0]
            raise UserError(f"the model to start from differs in {name}. Leave out the options that shape that part.")
    shared = {name: tensor for name, tensor in weights.items() if name in own and tensor.shape == own[name].shape}
    network.load_state_dict(shared, strict=False)
