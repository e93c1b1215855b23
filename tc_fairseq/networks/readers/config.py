"""Everything that shapes a reader and its input. The fields are flags of fairseq-train."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tc_fairseq.backbone.manners import MANNERS
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import NetworkConfig, flag, option
from tc_fairseq.networks.spec import READER_COMPRESSION
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.precision import PRECISIONS

ARCHITECTURE = "aided_reader"
SPAN_READING, CHOICE_READING, ENTAILMENT = "span_reading", "choice_reading", "entailment"
TASKS = (SPAN_READING, CHOICE_READING, ENTAILMENT, READER_COMPRESSION)


@dataclass
class ReaderConfig(NetworkConfig):
    encoder: str = option("albert/albert-base-v2", "a Hugging Face encoder's name or folder")
    freeze_encoder: bool = option(False, "train only what is added to the encoder")
    dropout: float = option(0.1, "dropout in fusion, ITC and classifiers; the encoder keeps its own")
    no_encoder_dropout: bool = option(False, "switch the encoder's own dropout off: faster, and apt for a single pass")

    max_seq_len: int = option(384, "most tokens in a row (default: 384, or all that the encoder reads if fewer)")
    max_question_length: int = option(64, "most tokens kept of a question or an option")
    doc_stride: int = option(0, "spans: tokens from one window's start to the next; 0 is half a window, at most 128")
    max_answer_length: int = option(64, "spans: most tokens in a predicted answer")
    text_order: str = option(
        "passage_first", "spans: passage_first, or question_first, the default of an encoder that brings a span head"
    )
    verifier: bool = option(False, "spans: add a classifier of whether the question can be answered")

    fusion: str = option("bef", "bef, the only fusion for a reader")
    compression_ratio: float = option(
        0.4, "a compression's greatest share of its text (default: ITC 0.4; ETC 0.3, and 0.6 for entailment)"
    )
    compressor_beam: int = option(5, "ETC: the compressor's beam")
    compressor_precision: str = option("auto", "ETC: the compressor's number format, as in `tc-fairseq compress`")

    @staticmethod
    def of(task: str, options: Mapping[str, Any]) -> ReaderConfig:
        """Check the options, and fill in the defaults that depend on the task."""
        defaults: dict[str, Any] = {"manner": "itc"} if task == READER_COMPRESSION else {}
        config = ReaderConfig(**defaults | ReaderConfig.given(options))
        if config.manner in MANNERS and options.get("compression_ratio") is None:
            config.compression_ratio = config.manner_class.default_ratio(paragraphs=task != ENTAILMENT)
        if config.verifier and task != SPAN_READING:
            raise UserError(f"only {SPAN_READING} has a verifier. Leave out --verifier.")
        if task == READER_COMPRESSION and not config.manner_class.selects_words:
            raise UserError(f"{READER_COMPRESSION} is the first stage of ITC. Leave out --manner.")
        return config

    def __post_init__(self) -> None:
        if self.fusion in ("bdf", "bbf"):
            raise UserError(f"--fusion {self.fusion} needs a decoder, and a reader has none. Use --fusion bef.")
        self.check_choices(
            manner=("none", *(name for name, manner in MANNERS.items() if not manner.holds_compressor)),
            fusion=("bef",),
            text_order=("passage_first", "question_first"),
            compressor_precision=PRECISIONS,
        )
        for name in (f.name for f in fields(self) if f.type is int):
            if (value := getattr(self, name)) < (least := 0 if name in ("doc_stride", "nat_layers") else 1):
                raise UserError(f"{flag(name)} must be {least} or more, but is {value}.")
        super().__post_init__()

    def check_compressor(self, compressor: object) -> None:
        if self.reads_compressions and not compressor:
            raise UserError(f"--manner {self.manner} needs a compressor. Name its model folder with --compressor.")
        if compressor and not self.manner_class.reads_compressions:
            raise UserError("only --manner etc_pipeline reads compressions as text. Add it, or leave out --compressor.")

    def nat_stack(self, positions: int) -> StackConfig:
        return StackConfig(
            layers=self.nat_layers,
            dim=self.nat_embed_dim,
            ffn_dim=self.nat_ffn_embed_dim,
            heads=self.nat_attention_heads,
            pre_norm=True,
            max_positions=positions,
            dropout=self.dropout,
        )
