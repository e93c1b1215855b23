"""A reader's network, and the spec that makes it and travels in its checkpoints."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from torch import Tensor, nn

from tc_fairseq.backbone.aided import AidedEncoder, Manner
from tc_fairseq.backbone.etc_pipeline import EtcPipeline
from tc_fairseq.backbone.fusion import Fusion
from tc_fairseq.networks.itc_compressor import WritingItc
from tc_fairseq.networks.readers.classes import ChoiceReading, Entailment
from tc_fairseq.networks.readers.config import (
    CHOICE_READING,
    ENTAILMENT,
    READER_COMPRESSION,
    SPAN_READING,
    ReaderConfig,
)
from tc_fairseq.networks.readers.encoder import PretrainedEncoder
from tc_fairseq.networks.readers.heads import Head, Logits
from tc_fairseq.networks.readers.pretrained import Pretrained
from tc_fairseq.networks.readers.reading import Reading
from tc_fairseq.networks.readers.rows import Rows
from tc_fairseq.networks.readers.sentences import Sentences
from tc_fairseq.networks.readers.spans import SpanReading
from tc_fairseq.networks.readers.tokenizer import Tokenizer

READINGS: dict[str, type[Reading]] = {
    SPAN_READING: SpanReading,
    CHOICE_READING: ChoiceReading,
    ENTAILMENT: Entailment,
    READER_COMPRESSION: Sentences,
}


class ReaderNetwork(nn.Module):
    def __init__(self, encoder: AidedEncoder[PretrainedEncoder], head: Head | None) -> None:
        super().__init__()
        self.encoder, self.head = encoder, head

    def states(self, rows: Rows, compressions: Rows | None = None) -> Tensor:
        """Hx' of Eq. 17, or Hx without a manner: [rows, time, dim]."""
        (memory,) = self.encoder(rows, compressions)
        return memory.states

    def forward(self, rows: Rows, compressions: Rows | None = None) -> Logits:
        assert self.head is not None
        return self.head(self.states(rows, compressions))


@dataclass
class ReaderSpec:
    task: str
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

    def build(self) -> ReaderNetwork:
        """The encoder's weights are still to be loaded. The fusion starts by changing nothing."""
        config, base = self.config, PretrainedEncoder(self.pretrained)
        # The head comes first, so that one seed starts it alike in a plain reader and in an aided one.
        head, manner, fusion = self.reading.head(base.dim), self._manner(base), None
        if manner and head:
            fusion = Fusion(config.fusion, base.fusion_stack(config.dropout), feed_forward=not config.no_fusion_ffn)
            fusion.encoder_side.silence()
            if config.compression_ratio == 0:  # distributed training stops at a trainable parameter that is never used
                nn.ModuleList([manner, fusion]).requires_grad_(False)
        base.requires_grad_(not config.freeze_encoder)
        return ReaderNetwork(AidedEncoder(base, config.compression_ratio, manner, fusion), head)

    def _manner(self, base: PretrainedEncoder) -> Manner | None:
        config = self.config
        if config.manner != "itc":
            return EtcPipeline() if config.manner == "etc_pipeline" else None
        vocabulary = self.reading.tokenizer.vocabulary(base.embedding.num_embeddings)
        stack = config.nat_stack(self.pretrained.positions)
        itc = WritingItc(stack, base.embedding, vocabulary, config.text_predictor, base.dim)
        itc.text_predictor.upsample.requires_grad_(False)  # until a compression loss is switched on
        return itc
