"""The spec of a reader, or of ITC's first stage on a reader's encoder."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from tc_fairseq.backbone.manner import Host
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import flag
from tc_fairseq.networks.readers.classes import ChoiceReading, Entailment
from tc_fairseq.networks.readers.config import CHOICE_READING, ENTAILMENT, SPAN_READING, ReaderConfig
from tc_fairseq.networks.readers.encoder import PretrainedEncoder
from tc_fairseq.networks.readers.network import ReaderNetwork
from tc_fairseq.networks.readers.pretrained import Pretrained
from tc_fairseq.networks.readers.reading import Reading
from tc_fairseq.networks.readers.sentences import Sentences
from tc_fairseq.networks.readers.spans import SpanReading
from tc_fairseq.networks.readers.tokenizer import Tokenizer
from tc_fairseq.networks.spec import READER_COMPRESSION, ModelSpec

READINGS: dict[str, type[Reading]] = {
    SPAN_READING: SpanReading,
    CHOICE_READING: ChoiceReading,
    ENTAILMENT: Entailment,
    READER_COMPRESSION: Sentences,
}
# What a reader takes over from the one that it starts from, unless it is told otherwise.
_INHERITED = ("encoder", "text_order", "no_fusion_ffn", "text_predictor", "nat_")


@dataclass
class ReaderSpec(ModelSpec):
    config: ReaderConfig
    pretrained: Pretrained

    def to_state(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> ReaderSpec:
        return cls(state["task"], ReaderConfig(**state["config"]), Pretrained(**state["pretrained"]))

    @cached_property
    def reading(self) -> Reading:
        return READINGS[self.task](self.config, Tokenizer(self.pretrained.tokenizer), self.pretrained.positions)

    def successor(self, task: str, options: Mapping[str, Any]) -> ReaderSpec:
        """The spec of a reader that starts from this one, and so needs no hub."""
        given = ReaderConfig.given(options)
        if given.get("encoder", self.config.encoder) != self.config.encoder:
            raise UserError(f"the model to start from is built on {self.config.encoder}. Leave out --encoder.")
        inherited = {name: value for name, value in vars(self.config).items() if name.startswith(_INHERITED)}
        if self.config.only_scores and task != READER_COMPRESSION:  # a reader adds the decoder that it needs
            del inherited["nat_layers"]
        inherited["max_seq_len"] = min(ReaderConfig.max_seq_len, self.pretrained.positions)
        return ReaderSpec(task, ReaderConfig.of(task, inherited | given), self.pretrained)

    def build(self) -> ReaderNetwork:
        """The encoder's weights are still to be loaded. The fusion starts by changing nothing."""
        base = PretrainedEncoder(self.pretrained, dropout=not self.config.no_encoder_dropout)
        head = self.reading.head(base.dim)  # first, so that one seed starts it alike in a plain and an aided reader
        encoder = self.aided(base, base.fusion_stack(self.config.dropout))
        if encoder.fusion:
            encoder.fusion.encoder_side.silence()
        base.requires_grad_(not self.config.freeze_encoder)
        return ReaderNetwork(encoder, head)

    def host(self, base: PretrainedEncoder) -> Host:
        return Host(
            config=self.config,
            dim=base.dim,
            embedding=base.embedding,
            vocabulary=self.reading.tokenizer.vocabulary(base.embedding.num_embeddings),
            positions=self.pretrained.positions,
        )

    def check_donor(self, donor: ReaderSpec, parts: Collection[str], name: str) -> None:
        shaping = {"encoder.manner.": ("nat_", "text_predictor"), "encoder.fusion.": ("no_fusion_ffn",)}
        if donor.config.only_scores or self.config.only_scores:  # they share no decoder
            del shaping["encoder.manner."]
        prefixes = tuple(prefix for part in parts for prefix in shaping.get(part, ()))
        for option, value in vars(donor.config).items():
            if option.startswith(prefixes) and value != getattr(self.config, option):
                raise UserError(f"{name} differs in {flag(option)}, which is {value} there. Leave that option out.")
