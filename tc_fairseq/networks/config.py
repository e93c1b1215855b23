"""Everything that shapes a network. The fields are flags of fairseq-train, under stock's names where it has them."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.layer import ACTIVATIONS
from tc_fairseq.text.length import DEFAULT_RATIO, check_ratio

CHOICES = {
    "activation_fn": tuple(ACTIVATIONS),
    "manner": ("none", "etc_pipeline", "etc_joint", "itc"),
    "fusion": ("none", "bef", "bdf", "bbf"),
    "text_predictor": ("ctc", "cross_entropy"),
    "joint_training": ("self_attention", "all", "none"),
}


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


@dataclass
class ItcOptions:
    """What translators, compressors and readers all have."""

    nat_layers: int = option(6, "ITC: number of NAT decoder layers")
    nat_embed_dim: int = option(512, "ITC: width of the NAT decoder")
    nat_ffn_embed_dim: int = option(2048, "ITC: width of the NAT decoder's feed-forward blocks")
    nat_attention_heads: int = option(8, "ITC: number of the NAT decoder's attention heads")
    text_predictor: str = option("ctc", "ITC: the loss of the text predictor, ctc or cross_entropy")

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a run's options that are fields of this class, and were not left out."""
        return {f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None}


@dataclass
class ModelConfig(ItcOptions):
    encoder_layers: int = option(6, "number of encoder layers")
    encoder_embed_dim: int = option(512, "width of the encoder")
    encoder_ffn_embed_dim: int = option(2048, "width of the encoder's feed-forward blocks")
    encoder_attention_heads: int = option(8, "number of the encoder's attention heads")
    encoder_normalize_before: bool = option(False, "normalise before each encoder block")
    encoder_learned_pos: bool = option(False, "learn the encoder's position embeddings")
    decoder_layers: int = option(6, "number of decoder layers")
    decoder_embed_dim: int = option(512, "width of the decoder (default: the encoder's)")
    decoder_ffn_embed_dim: int = option(2048, "width of the decoder's feed-forward blocks (default: the encoder's)")
    decoder_attention_heads: int = option(8, "number of the decoder's attention heads")
    decoder_normalize_before: bool = option(False, "normalise before each decoder block")
    decoder_learned_pos: bool = option(False, "learn the decoder's position embeddings")
    activation_fn: str = option("relu", "relu or gelu")
    dropout: float = option(0.1, "dropout on embeddings and on each block's output")
    attention_dropout: float = option(0.0, "dropout on attention weights")
    activation_dropout: float = option(0.0, "dropout inside feed-forward blocks")
    share_all_embeddings: bool = option(False, "one table for source, target and output (needs a joined dictionary)")
    share_decoder_input_output_embed: bool = option(False, "one table for target and output")
    no_scale_embedding: bool = option(False, "do not multiply embeddings by the root of their width")
    layernorm_embedding: bool = option(False, "normalise embeddings")
    bos_token: bool = option(False, "begin source and target with <s>, as BART does; the data holds none")
    max_source_positions: int = option(1024, "most tokens in a source")
    max_target_positions: int = option(1024, "most tokens in a target")

    manner: str = option("none", "where the backbone comes from; set by --arch")
    compression_ratio: float = option(
        DEFAULT_RATIO, "a compression's greatest share of its source's tokens, from 0 to 1"
    )
    paragraphs: bool = option(False, "compressors: noise shuffles sentences, and output ends at a sentence end")
    length_control: bool = option(False, "etc_compressor: the decoder counts down to its budget")
    fusion: str = option("none", "bef, bdf or bbf")
    no_fusion_ffn: bool = option(False, "BEF and BBF: fuse by attention alone")
    fuse_top_layer_only: bool = option(False, "BDF and BBF: only the top decoder layer reads the backbone")
    share_memory_attention: bool = option(False, "BDF and BBF: one attention reads both memories")
    independent_encoders: bool = option(False, "ETC Pipeline: compressions get an encoder of their own")
    fusion_warmup_updates: int = option(400, "updates over which fusion fades in when it is added to a trained model")
    joint_training: str = option(
        "self_attention", "ETC Joint: what trains in the compressor: self_attention, all, none"
    )
    source_moses: str = option(
        "", "ETC Joint: the language, if the source has Moses' tokens and the compressor has not"
    )

    @staticmethod
    def of(options: Mapping[str, Any]) -> ModelConfig:
        """Pick a network's settings out of a run's options, and check them."""
        config = ModelConfig(**ModelConfig.given(options))
        check_ratio(config.compression_ratio)
        for name, choices in CHOICES.items():
            if (value := getattr(config, name)) not in choices:
                raise UserError(f"{flag(name)} must be one of {', '.join(choices)}, but is {value!r}.")
        for part in ("encoder", "decoder", "nat"):
            if (stack := config.stack(part)).dim % stack.heads:
                raise UserError(
                    f"--{part}-attention-heads {stack.heads} does not divide --{part}-embed-dim {stack.dim}."
                )
        if config.independent_encoders and config.manner != "etc_pipeline":
            raise UserError("--independent-encoders needs a compression stream: use transformer_bef, _bdf or _bbf.")
        return config

    def stack(self, part: str) -> StackConfig:
        """The shape of the `encoder`, the `decoder` or the `nat` decoder, which is built in the encoder's style."""
        style = "decoder" if part == "decoder" else "encoder"
        return StackConfig(
            layers=getattr(self, f"{part}_layers"),
            dim=getattr(self, f"{part}_embed_dim"),
            ffn_dim=getattr(self, f"{part}_ffn_embed_dim"),
            heads=getattr(self, f"{part}_attention_heads"),
            pre_norm=getattr(self, f"{style}_normalize_before"),
            learned_positions=getattr(self, f"{style}_learned_pos"),
            max_positions=self.max_target_positions if part == "decoder" else self.max_source_positions,
            activation=self.activation_fn,
            scale_embedding=not self.no_scale_embedding,
            norm_embedding=self.layernorm_embedding,
            bos=self.bos_token and part != "nat",
            dropout=self.dropout,
            attention_dropout=self.attention_dropout,
            activation_dropout=self.activation_dropout,
        )


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
