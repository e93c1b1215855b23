"""Start a network from the parts that it shares with a trained one, its donor."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel
from tc_fairseq.checkpoints.stock import stock_config
from tc_fairseq.corpora.nli import LABELS
from tc_fairseq.errors import UserError
from tc_fairseq.networks.network import Network
from tc_fairseq.networks.readers.config import CHOICE_READING, ENTAILMENT
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import ModelSpec

type Weights = dict[str, Tensor]

EMBEDDINGS = ("encoder.base.embedding.weight", "decoder.embedding.weight", "decoder.output.weight")


def file_to_restore(cfg: Any) -> Path | None:
    """The checkpoint that fairseq will load, given these options of a training."""
    if cfg.warm_start and cfg.finetune_from_model:
        raise UserError("--warm-start and --finetune-from-model both give the first weights. Keep one.")
    is_last = cfg.restore_file == "checkpoint_last.pt"  # which fairseq looks for in the --save-dir
    path = Path(cfg.save_dir if is_last else "", cfg.restore_file.replace(".pt", f"{cfg.checkpoint_suffix}.pt"))
    if path.is_file():
        return path
    if not is_last or "restore_file" in cfg.given_flags.split():  # fairseq would train from scratch without a word
        raise UserError(f"--restore-file {path} does not exist. Check the path, or leave it out for a first run.")
    first = cfg.continue_once or cfg.finetune_from_model
    return Path(first) if first else None


def inherited_options(cfg: Any) -> dict[str, Any]:
    """Defaults for a training: its donor's options, if that is a translator. A resumed run keeps those that it took."""
    if path := file_to_restore(cfg):
        spec = Checkpoint(path, mapped=True).spec
        return spec.config.heritage() if isinstance(spec, Seq2SeqSpec) and (cfg.warm_start or spec.origin) else {}
    if not cfg.warm_start:
        return {}
    donor = Checkpoint(cfg.warm_start, mapped=True)
    if donor.spec is None:
        return stock_config(donor.options).heritage()
    return donor.spec.config.heritage() if isinstance(donor.spec, Seq2SeqSpec) and not donor.spec.is_compressor else {}


def warm_start(network: Network, spec: ModelSpec, donor: SavedModel, name: str) -> int:
    """Copy the encoder, and the manner, fusion, decoder or head if both have the same. Return the number of tensors.

    So a denoiser gives +DAE, ITC's stage 1 gives stage 2, and a plain translator gives an aided one that translates
    as it did.
    """
    if type(donor.spec) is not type(spec):
        raise UserError(f"of {name} and this model, only one is a reader. Name a model of this one's kind.")
    own, config, theirs = network.state_dict(), spec.config, donor.spec.config
    shared = {
        "encoder.base.": True,
        "encoder.manner.": config.manner == theirs.manner,
        "encoder.fusion.": config.fusion == theirs.fusion,
        "decoder.": spec.task == donor.spec.task,
        "head.": True,
    }
    in_both = own.keys() & donor.weights.keys()
    parts = tuple(part for part in shared if shared[part] and any(key.startswith(part) for key in in_both))
    spec.check_donor(donor.spec, parts, name)

    copied = {key: donor.weights[key] for key in in_both if key.startswith(parts)}
    copied = _adapted(_with_twins(copied, own), own, spec, donor.spec)
    for key, tensor in sorted(copied.items()):
        if tensor.shape != own[key].shape:
            raise UserError(
                f"{name} has another shape: {key} is {list(tensor.shape)} there and {list(own[key].shape)} here. "
                "Give both models the same options."
            )
    network.load_state_dict(copied, strict=False)

    if not all(own[key].equal(copied[key].to(own[key].dtype)) for key in EMBEDDINGS if key in copied):
        raise UserError(f"{name} has separate embeddings, which cannot be shared. Leave out --share-*.")
    if spec.task != donor.spec.task and donor.spec.is_compressor and getattr(config, "share_all_embeddings", False):
        _even_out(own[EMBEDDINGS[0]])
    same_aid = (config.manner, config.fusion) == (theirs.manner, theirs.fusion)
    if network.encoder.fusion and "decoder." in parts and not same_aid:
        network.encoder.fusion.strength.zero_()
    if isinstance(spec, Seq2SeqSpec) and isinstance(donor.spec, Seq2SeqSpec) and "decoder." in parts:
        spec.origin = donor.spec.origin
        if spec.origin and spec.config.fusion in ("bef", "bbf") and "encoder.fusion." not in parts:
            # T5's states are a fifth the size of a random projection's output, which would drown them as it fades in.
            assert network.encoder.fusion is not None
            network.encoder.fusion.encoder_side.silence()
    return len(copied)


def _with_twins(copied: Weights, own: Weights) -> Weights:
    """What reads the backbone starts as a copy of what reads the source, unless the donor has it too.

    A random attention over the backbone would only add noise, and the gate would shut on it for good.
    """
    twins = {"encoder.base.": "encoder.manner.encoder.", ".source_attention.": ".backbone_attention."}
    new = {key.replace(*names): tensor for names in twins.items() for key, tensor in copied.items()}
    return {key: tensor for key, tensor in new.items() if key in own} | copied


def _adapted(copied: Weights, own: Weights, spec: ModelSpec, donor: ModelSpec) -> Weights:
    if spec.config.no_fusion_ffn != donor.config.no_fusion_ffn:
        copied.pop("encoder.fusion.encoder_side.residual", None)  # it goes with the FFN
    if (donor.task, spec.task) == (ENTAILMENT, CHOICE_READING):
        # An option's score starts as how far the passage entails it. Halved, since the full score is overconfident.
        contrast = torch.tensor([[(label == "entailment") - 1 / len(LABELS) for label in LABELS]]) / 2
        copied |= {key: contrast @ copied[key].float() for key in ("head.output.weight", "head.output.bias")}
    for key, tensor in list(copied.items()):
        if key.endswith("positions.table"):  # shorter texts need fewer positions
            copied[key] = tensor[: len(own[key])]
        elif key.startswith("head.") and tensor.shape != own[key].shape:  # another task's classes
            del copied[key]
        elif ".stack.norm." in key and spec.task != donor.task and donor.is_compressor:
            del copied[key]  # a compressor turns its encoder's output down, and a new decoder is slow to find it
    return copied


def _even_out(table: Tensor) -> None:
    """A compressor's softmax pushes all the words that it never writes the same way, and lengthens the others, so a
    translator that shares the table learns slowly. Take that direction out, and give every word a new one's length."""
    drift = torch.linalg.eigh(table.T @ table).eigenvectors[:, -1]
    table -= (table @ drift)[:, None] * drift
    table.copy_(F.normalize(table - table.mean(0), dim=1))
