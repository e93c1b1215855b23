"""Everything that shapes a network. The fields are flags of fairseq-train, under stock's names where it has them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from tc_fairseq.backbone.manner import Manner
from tc_fairseq.backbone.manners import MANNERS
from tc_fairseq.errors import UserError
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.embedding import POSITION_ENCODINGS
from tc_fairseq.nn.layer import ACTIVATIONS
from tc_fairseq.text.length import DEFAULT_RATIO, check_ratio

# How a model is aided, or compresses, is each run's own choice.
_NOT_INHERITED = {
    *("manner", "fusion", "compression_ratio", "text_predictor", "joint_training", "source_moses"),
    *("no_fusion_ffn", "fuse_top_layer_only", "share_memory_attention", "independent_encoders"),
    *("fusion_warmup_updates", "freeze_pretrained", "paragraphs", "length_control", "random_words"),
}


def option(default: Any, help: str) -> Any:
    return field(default=default, metadata={"help": help})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass
class NetworkConfig:
    """What translators, compressors and readers all have."""

    manner: str = option("none", f"where the backbone comes from: none, {', '.join(MANNERS)}")
    fusion: str = option("none", "bef, bdf or bbf")
    no_fusion_ffn: bool = option(False, "BEF and BBF: fuse by attention alone")
    compression_ratio: float = option(
        DEFAULT_RATIO, "a compression's greatest share of its source (default: 0.6; paragraphs 0.3; ITC 0.4)"
    )
    nat_layers: int = option(6, "ITC: number of NAT decoder layers; with 0, a compressor only scores words")
    nat_embed_dim: int = option(512, "ITC: width of the NAT decoder")
    nat_ffn_embed_dim: int = option(2048, "ITC: width of the NAT decoder's feed-forward blocks")
    nat_attention_heads: int = option(8, "ITC: number of the NAT decoder's attention heads")
    text_predictor: str = option("ctc", "ITC: the loss of the text predictor, ctc or cross_entropy")

    @classmethod
    def given(cls, options: Mapping[str, Any]) -> dict[str, Any]:
        """Those of a run's options that are fields of this class, and were not left out."""
        return {f.name: options[f.name] for f in fields(cls) if options.get(f.name) is not None}

    def __post_init__(self) -> None:
        check_ratio(self.compression_ratio)
        self.check_choices(manner=("none", *MANNERS), text_predictor=("ctc", "cross_entropy"))
        self.check_heads("nat")

    def check_choices(self, **choices: Sequence[str]) -> None:
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise UserError(f"{flag(name)} must be one of {', '.join(allowed)}, but is {value!r}.")

    def check_heads(self, part: str) -> None:
        dim, heads = getattr(self, f"{part}_embed_dim"), getattr(self, f"{part}_attention_heads")
        if heads < 1 or dim % heads:
            raise UserError(f"--{part}-attention-heads {heads} does not divide --{part}-embed-dim {dim}.")

    @property
    def manner_class(self) -> type[Manner]:
        return MANNERS.get(self.manner, Manner)

    @property
    def reads_compressions(self) -> bool:
        return self.manner_class.reads_compressions and self.compression_ratio > 0

    @property
    def only_scores(self) -> bool:
        """Whether it selects words, but can neither write text nor make a backbone."""
        return self.manner_class.selects_words and self.nat_layers == 0

    def nat_stack(self, positions: int) -> StackConfig:
        """The shape of ITC's decoder."""
        raise NotImplementedError


@dataclass
class ModelConfig(NetworkConfig):
    """Of a translator or a compressor."""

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
    activation_fn: str = option("relu", ", ".join(ACTIVATIONS))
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

    # What pretrained translators need. A warm start takes these from its donor.
    position_encoding: str = option(
        "sinusoids", "sinusoids (fairseq's), marian (Marian's sinusoids) or relative (T5's)"
    )
    rms_norm: bool = option(False, "normalise by the root mean square, as T5 does")
    gated_ffn: bool = option(False, "feed-forward blocks multiply their activations by a second projection")
    attention_head_dim: int = option(0, "width of an attention head (default: the model's width over the heads)")
    output_bias: bool = option(False, "add to the logits a bias, which comes from --warm-start and is not trained")
    start_from_bos: bool = option(False, "the decoder's first input is <s> rather than </s>")
    source_prefix: str = option("", "subwords that the encoder reads before each source; the data holds none")

    freeze_pretrained: bool = option(
        False, "train only the manner and the fusion, and keep the translator of --warm-start as it is"
    )
    paragraphs: bool = option(False, "compressors: noise shuffles sentences, and output ends at a sentence end")
    length_control: bool = option(False, "etc_compressor: the decoder counts down to its budget")
    fuse_top_layer_only: bool = option(False, "BDF and BBF: only the top decoder layer reads the backbone")
    share_memory_attention: bool = option(False, "BDF and BBF: one attention reads both memories")
    independent_encoders: bool = option(False, "ETC Pipeline: compressions get an encoder of their own")
    fusion_warmup_updates: int = option(400, "updates over which fusion fades in when it is added to a trained model")
    joint_training: str = option(
        "self_attention", "ETC Joint: what trains in the compressor: self_attention, all, none"
    )
    source_moses: str = option(
        "", "ETC Joint, itc_pretrained: the language, if the source has Moses' tokens and the compressor has not"
    )
    random_words: bool = option(False, "itc_pretrained: keep random words in place of the most fertile, as a control")

    @staticmethod
    def of(options: Mapping[str, Any]) -> ModelConfig:
        """Pick a network's settings out of a run's options."""
        config = ModelConfig(**ModelConfig.given(options))
        if options.get("compression_ratio") is None:
            config.compression_ratio = config.manner_class.default_ratio(paragraphs=config.paragraphs)
        return config

    def __post_init__(self) -> None:
        super().__post_init__()
        self.check_choices(
            activation_fn=tuple(ACTIVATIONS),
            position_encoding=POSITION_ENCODINGS,
            fusion=("none", "bef", "bdf", "bbf"),
            joint_training=("self_attention", "all", "none"),
        )
        if self.attention_head_dim < 0:
            raise UserError(f"--attention-head-dim must not be negative, but is {self.attention_head_dim}.")
        if not self.attention_head_dim:
            self.check_heads("encoder")
            self.check_heads("decoder")
        if self.position_encoding != "sinusoids" and (self.encoder_learned_pos or self.decoder_learned_pos):
            raise UserError(f"--position-encoding {self.position_encoding} learns no table. Leave out --*-learned-pos.")
        if self.independent_encoders and not self.manner_class.reads_compressions:
            raise UserError("--independent-encoders needs a compression stream: use transformer_bef, _bdf or _bbf.")
        if self.random_words and not self.manner_class.holds_scorer:
            raise UserError("--random-words is a control of --manner itc_pretrained. Add that, or leave it out.")

    def nat_stack(self, positions: int) -> StackConfig:
        return self.stack("nat")

    def heritage(self) -> dict[str, Any]:
        """The options that a model which starts from this one takes over, unless it is given others."""
        return {name: value for name, value in asdict(self).items() if name not in _NOT_INHERITED}

    def stack(self, part: str) -> StackConfig:
        """The shape of the `encoder`, the `decoder` or the `nat` decoder, which is built in the encoder's style."""
        style = "decoder" if part == "decoder" else "encoder"
        config = StackConfig(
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
        if part == "nat":  # which no pretrained translator has, so it needs none of their settings
            return config
        return replace(
            config,
            head_dim=self.attention_head_dim,
            rms_norm=self.rms_norm,
            gated_ffn=self.gated_ffn,
            position_encoding=self.position_encoding,
        )
