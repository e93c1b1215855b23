"""The spec of a translator or a compressor on our own Transformer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from functools import partial
from typing import Any

from tc_fairseq.backbone.manner import Host
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import ModelConfig, flag
from tc_fairseq.networks.etc_compressor import EtcCompressor
from tc_fairseq.networks.itc_compressor import ItcCompressor
from tc_fairseq.networks.readers.sentences import Sentences
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION, ModelSpec
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.embedding import token_table
from tc_fairseq.nn.transformer import Decoder, Encoder
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.unknown import restore_unknown
from tc_fairseq.text.vocabulary import BOS, EOS, UNK, Vocabulary

_LEAVE_OUT = "Leave out those options, and any size in --arch: the donor's values are then taken."


@dataclass(frozen=True)
class Origin:
    """The imported translator that a model descends from: what it takes, beyond weights, to translate as that did."""

    source_subwords: bytes
    target_subwords: bytes
    target_language: str
    beam: int
    length_penalty: float
    search: dict[str, Any]  # further fields of SearchOptions


@dataclass
class Seq2SeqSpec(ModelSpec):
    config: ModelConfig
    source: Vocabulary
    target: Vocabulary
    compressor: Seq2SeqSpec | ReaderSpec | None = None  # for a manner that holds one
    compressor_subwords: Subwords | None = None  # where that compressor has a vocabulary of its own
    origin: Origin | None = None

    def to_state(self) -> dict[str, Any]:
        return {
            "task": self.task,
            "config": asdict(self.config),
            "source": self.source.symbols,
            "target": self.target.symbols,
            "compressor": self.compressor and self.compressor.to_state(),
            "compressor_subwords": self.compressor_subwords and self.compressor_subwords.model,
            "origin": self.origin and asdict(self.origin),
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Seq2SeqSpec:
        return cls(
            state["task"],
            ModelConfig.of(state["config"]),
            Vocabulary(state["source"]),
            Vocabulary(state["target"]),
            state["compressor"] and spec_from_state(state["compressor"]),
            state["compressor_subwords"] and Subwords(state["compressor_subwords"]),
            Origin(**state["origin"]) if state.get("origin") else None,
        )

    @property
    def prefix(self) -> list[int]:
        """The tokens that the encoder puts before a source."""
        return [BOS] * self.config.bos_token + self.source.encode(self.config.source_prefix.split())

    def without_unknown(self, translation: str, source: Sequence[str]) -> str:
        """Put back the characters that an imported translator's subwords lack. `source` is in pieces."""
        if self.origin is None:
            return translation
        return restore_unknown(translation, source, (self.source, self.target), self.origin.target_language)

    def build(self) -> Seq2Seq | ItcCompressor:
        config = self.config
        self._check()
        embedding = token_table(len(self.source), config.encoder_embed_dim)
        encoder = self.aided(Encoder(config.stack("encoder"), embedding, self.prefix), config.stack("encoder"))
        if self.is_compressor and encoder.manner:
            return ItcCompressor(encoder, self.source, paragraphs=config.paragraphs)

        gated_layers = 1 if config.fuse_top_layer_only else config.decoder_layers
        decoder = Decoder(
            config.stack("decoder"),
            embedding if config.share_all_embeddings else token_table(len(self.target), config.decoder_embed_dim),
            memory_dim=config.encoder_embed_dim,
            tied=config.share_all_embeddings or config.share_decoder_input_output_embed,
            gated_layers=gated_layers if config.fusion in ("bdf", "bbf") else 0,
            share_attention=config.share_memory_attention,
            countdown=config.length_control,
            output_bias=config.output_bias,
            start_token=BOS if config.start_from_bos else EOS,
            source_start=len(self.prefix),
        )
        for name, parameter in decoder.named_parameters():
            is_fusion = bool({"backbone_attention", "gate"} & set(name.split(".")))
            if config.compression_ratio == 0 if is_fusion else config.freeze_pretrained:  # ratio 0 bypasses fusion
                parameter.requires_grad_(False)
        if config.freeze_pretrained:
            encoder.base.requires_grad_(False)
        kind = EtcCompressor if self.is_compressor else Seq2Seq
        return kind(encoder, decoder, self.target, paragraphs=config.paragraphs)

    def host(self, base: Encoder) -> Host:
        config, compressor = self.config, self.compressor and self.compressor.build()
        reading = self.compressor.reading if isinstance(self.compressor, ReaderSpec) else None
        if config.manner_class.holds_scorer:
            if not isinstance(reading, Sentences):
                raise UserError(
                    f"--manner {config.manner} needs a word scorer on a pretrained encoder, such as itc_pretrained of "
                    "examples/google_compression. Name its model folder with --compressor."
                )
        elif config.manner_class.holds_compressor and not isinstance(compressor, EtcCompressor):
            raise UserError("ETC Joint needs a trained etc_compressor. Name its model folder with --compressor.")
        new_encoder = partial(Encoder, base.stack.config, base.embedding, self.prefix)
        return Host(
            config=config,
            dim=config.encoder_embed_dim,
            embedding=base.embedding,
            vocabulary=self.source,
            positions=config.max_source_positions,
            new_encoder=new_encoder if config.independent_encoders else None,
            compressor=compressor,
            compressor_subwords=self.compressor_subwords,
            scorer_rows=reading.batch if isinstance(reading, Sentences) else None,
        )

    def check_donor(self, donor: Seq2SeqSpec, parts: Collection[str], name: str) -> None:
        cure = "Binarise both with the same dictionary (--srcdict, --tgtdict)."
        self.source.require(donor.source.symbols, mine="the source data", theirs=name, cure=cure)
        stacks, options = ["encoder"], ["source_prefix"]
        if "encoder.manner." in parts and self.config.manner_class.selects_words:
            stacks.append("nat")
        if "encoder.manner." in parts:
            self._check_held_compressor(donor.compressor, name)
        if "decoder." in parts:
            self.target.require(donor.target.symbols, mine="the target data", theirs=name, cure=cure)
            stacks.append("decoder")
            options += ["output_bias", "start_from_bos"]
        differences = [
            f"{stack} {field.name} is {there} there and {here} here"
            for stack in stacks
            for field in fields(StackConfig)
            if field.compare
            and (there := getattr(donor.config.stack(stack), field.name))
            != (here := getattr(self.config.stack(stack), field.name))
        ]
        differences += [
            f"{flag(option)} is {there!r} there and {here!r} here"
            for option in options
            if (there := getattr(donor.config, option)) != (here := getattr(self.config, option))
        ]
        if differences:
            cure = "Give both models the same size." if donor.is_compressor else _LEAVE_OUT
            raise UserError(f"{name} has another shape: {'; '.join(differences)}. {cure}")
        if self.config.freeze_pretrained and "decoder." not in parts:
            raise UserError(
                f"{name} is no translator, so a new decoder would be frozen. Leave out --freeze-pretrained."
            )

    def _check_held_compressor(self, theirs: Any, name: str) -> None:
        if isinstance(self.compressor, Seq2SeqSpec):
            self.compressor.check_donor(theirs, ["decoder."], f"the compressor in {name}")
        elif self.compressor and self.compressor.pretrained != theirs.pretrained:
            raise UserError(f"the word scorer in {name} has another encoder. Give --compressor the one that it has.")

    def _check(self) -> None:
        config, joined = self.config, self.source.symbols == self.target.symbols
        cure = "Binarise with --joined-dictionary."
        if self.task == COMPRESSION and not joined:
            raise UserError(f"a compressor reads and writes one language, but its two dictionaries differ. {cure}")
        if config.share_all_embeddings and not joined:
            raise UserError(f"--share-all-embeddings needs one dictionary for both sides, but they differ. {cure}")
        if config.share_all_embeddings and config.encoder_embed_dim != config.decoder_embed_dim:
            raise UserError("--share-all-embeddings needs --decoder-embed-dim to equal --encoder-embed-dim.")
        if self.task == COMPRESSION and (
            config.fusion != "none" or (config.manner != "none" and not config.manner_class.selects_words)
        ):
            raise UserError("a compressor has no fusion. Leave out --fusion and --manner.")
        if config.bos_token and self.task != COMPRESSION:
            raise UserError("--bos-token is for compressors that start from BART. Leave it out.")
        if UNK in self.prefix:
            raise UserError(
                f"the source dictionary lacks a subword of the prefix {config.source_prefix!r}. "
                "Binarise with the dictionaries of the model that has this prefix (--srcdict, --tgtdict)."
            )
        if config.freeze_pretrained and (config.fusion == "none" or config.compression_ratio == 0):
            raise UserError("--freeze-pretrained leaves nothing to train in a model without fusion. Leave it out.")
        if config.length_control and (self.task, config.manner) != (COMPRESSION, "none"):
            raise UserError("only an etc_compressor counts down to a budget. Leave out --length-control.")
        if self.task == TRANSLATION and (config.manner == "none") != (config.fusion == "none"):
            raise UserError(f"--fusion {config.fusion} does not fit this architecture. Choose the fusion by --arch.")


def spec_from_state(state: Mapping[str, Any]) -> Seq2SeqSpec | ReaderSpec:
    return (ReaderSpec if "pretrained" in state else Seq2SeqSpec).from_state(state)
