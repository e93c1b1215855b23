"""A model spec: all that describes a network but its weights. It builds the network, and travels in its checkpoints."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from torch import nn

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.backbone.fusion import Fusion
from tc_fairseq.backbone.manner import Host
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import NetworkConfig
from tc_fairseq.networks.network import Network
from tc_fairseq.nn.config import StackConfig

COMPRESSION, TRANSLATION, READER_COMPRESSION = "compression", "compression_aided_translation", "reader_compression"
CRITERION = "joint_compression_translation"


@dataclass
class ModelSpec:
    task: str
    config: NetworkConfig

    @property
    def is_compressor(self) -> bool:
        return self.task in (COMPRESSION, READER_COMPRESSION)

    def to_state(self) -> dict[str, Any]:
        """Plain values only, so that a checkpoint that holds them loads with `weights_only`."""
        raise NotImplementedError

    def build(self) -> Network:
        raise NotImplementedError

    def host(self, base: Any) -> Host:
        """What the manner gets to know of this network, whose encoder is `base`."""
        raise NotImplementedError

    def check_donor(self, donor: Any, parts: Collection[str], name: str) -> None:
        """Refuse to take these `parts` from a network in which they compute something else."""
        raise NotImplementedError

    def aided(self, base: nn.Module, fusion_stack: StackConfig) -> AidedEncoder:
        """`base` with this network's manner and, unless it is a compressor, its fusion."""
        config = self.config
        if config.only_scores and not self.is_compressor:
            raise UserError("with --nat-layers 0, ITC only scores words and makes no backbone. Give 1 or more.")
        encoder = AidedEncoder(base, config.compression_ratio)
        if config.manner != "none":
            encoder.manner = config.manner_class(self.host(base))
            if not self.is_compressor:
                encoder.fusion = Fusion(config.fusion, fusion_stack, feed_forward=not config.no_fusion_ffn)
                if config.compression_ratio == 0:  # distributed training stops at a weight that gets no gradient
                    nn.ModuleList([encoder.manner, encoder.fusion]).requires_grad_(False)
        return encoder
