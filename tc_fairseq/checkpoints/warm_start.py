"""Start a network from the parts that it shares with a trained one."""

from dataclasses import fields
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.networks.spec import ModelSpec, Network
from tc_fairseq.nn.config import StackConfig

EMBEDDINGS = ("encoder.base.embedding.weight", "decoder.embedding.weight", "decoder.output.weight")


def warm_start(network: Network, spec: ModelSpec, path: str | Path) -> int:
    """Copy the encoder; the ITC module if both have one; and, within one task, the decoder and the fusion.

    So a denoiser gives +DAE, ITC's stage 1 gives stage 2, and a plain translator gives an aided one that translates
    as it did. Return the number of tensors copied.
    """
    checkpoint = Checkpoint(path)
    vocabularies = spec.source, spec.target
    donor, trained = checkpoint.spec(vocabularies), checkpoint.network(vocabularies).state_dict()
    own = network.state_dict()

    parts = {"encoder": "encoder.base."}
    if spec.config.manner == donor.config.manner == "itc":
        parts["nat"] = "encoder.manner."
    if spec.task == donor.task and "decoder.output.weight" in own.keys() & trained.keys():
        parts["decoder"] = "decoder."
    _check(spec, donor, list(parts), f"--warm-start {path}")

    prefixes = tuple(parts.values())
    same_fusion = (spec.config.manner, spec.config.fusion) == (donor.config.manner, donor.config.fusion)
    if same_fusion:
        prefixes += ("encoder.",)
    copied = {name: tensor for name, tensor in trained.items() if name.startswith(prefixes) and name in own}
    if spec.config.no_fusion_ffn != donor.config.no_fusion_ffn:
        copied.pop("encoder.fusion.encoder_side.residual", None)  # it goes with the FFN
    # A compressor turns its encoder's output down, and a new decoder is slow to find it.
    if spec.task != donor.task:
        copied = {name: tensor for name, tensor in copied.items() if not name.startswith("encoder.base.stack.norm.")}
    if spec.config.independent_encoders:
        for name in [name for name in copied if name.startswith("encoder.base.")]:
            copied.setdefault(name.replace("encoder.base.", "encoder.manner.encoder."), copied[name])
    # A random attention over the backbone would only add noise, and the gate would shut on it for good.
    for name in [name for name in copied if name.startswith("decoder.") and ".source_attention." in name]:
        if (twin := name.replace(".source_attention.", ".backbone_attention.")) in own:
            copied.setdefault(twin, copied[name])
    for name in [name for name in copied if name.endswith("positions.table")]:  # shorter texts need fewer positions
        copied[name] = copied[name][: len(own[name])]
    for name, tensor in copied.items():
        if tensor.shape != own[name].shape:
            raise UserError(
                f"--warm-start {path} has another shape: {name} is {list(tensor.shape)} there and "
                f"{list(own[name].shape)} here. Give both models the same options."
            )

    network.load_state_dict(copied, strict=False)
    if not all(own[name].equal(copied[name].to(own[name].dtype)) for name in EMBEDDINGS if name in copied):
        raise UserError(f"--warm-start {path} has separate embeddings, which cannot be shared. Leave out --share-*.")
    if spec.task != donor.task and spec.config.share_all_embeddings:
        _even_out(own[EMBEDDINGS[0]])
    if network.encoder.fusion is not None and "decoder" in parts and not same_fusion:
        network.encoder.fusion.strength.zero_()
    return len(copied)


def _even_out(table: Tensor) -> None:
    """A compressor's softmax pushes all the words that it never writes the same way, and lengthens the others, so a
    translator that shares the table learns slowly. Take that direction out, and give every word a new one's length."""
    drift = torch.linalg.eigh(table.T @ table).eigenvectors[:, -1]
    table -= (table @ drift)[:, None] * drift
    table.copy_(F.normalize(table - table.mean(0), dim=1))


def _check(spec: ModelSpec, donor: ModelSpec, parts: list[str], name: str) -> None:
    cure = "Binarise both with the same dictionary (--srcdict, --tgtdict)."
    spec.source.require(donor.source.symbols, mine="the source data", theirs=name, cure=cure)
    if "decoder" in parts:
        spec.target.require(donor.target.symbols, mine="the target data", theirs=name, cure=cure)
    differences = [
        f"{part} {field.name} is {there} there and {here} here"
        for part in parts
        for field in fields(StackConfig)
        if field.compare
        and (there := getattr(donor.config.stack(part), field.name))
        != (here := getattr(spec.config.stack(part), field.name))
    ]
    if differences:
        raise UserError(f"{name} has another shape: {'; '.join(differences)}. Give both models the same size.")
