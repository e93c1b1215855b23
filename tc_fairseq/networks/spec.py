"""A network without its weights: its settings and vocabularies, and how they make it."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from torch import nn

from tc_fairseq.backbone.aided import AidedEncoder, Manner
from tc_fairseq.backbone.etc_joint import EtcJoint
from tc_fairseq.backbone.etc_pipeline import EtcPipeline
from tc_fairseq.backbone.fusion import Fusion
from tc_fairseq.errors import UserError
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.itc_compressor import ItcCompressor, WritingItc
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.nn.embedding import token_table
from tc_fairseq.nn.transformer import Decoder, Encoder
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import Vocabulary

COMPRESSION, TRANSLATION = "compression", "compression_aided_translation"
CRITERION = "joint_compression_translation"

Network = Seq2Seq | ItcCompressor


@dataclass
class ModelSpec:
    task: str
    config: ModelConfig
    source: Vocabulary
    target: Vocabulary
    compressor: ModelSpec | None = None  # of ETC Joint
    compressor_subwords: Subwords | None = None  # where that compressor has a vocabulary of its own

    def to_state(self) -> dict[str, Any]:
        """Plain values only, so that a checkpoint that holds them loads with `weights_only`."""
        return {
            "task": self.task,
            "config": asdict(self.config),
            "source": self.source.symbols,
            "target": self.target.symbols,
            "compressor": self.compressor and self.compressor.to_state(),
            "compressor_subwords": self.compressor_subwords and self.compressor_subwords.model,
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> ModelSpec:
        return cls(
            state["task"],
            ModelConfig.of(state["config"]),
            Vocabulary(state["source"]),
            Vocabulary(state["target"]),
            state["compressor"] and cls.from_state(state["compressor"]),
            state["compressor_subwords"] and Subwords(state["compressor_subwords"]),
        )

    def build(self) -> Network:
        config = self.config
        self._check()
        embedding = token_table(len(self.source), config.encoder_embed_dim)
        base = Encoder(config.stack("encoder"), embedding)
        manner = self._manner(embedding)
        if self.task == COMPRESSION and manner:
            return ItcCompressor(
                AidedEncoder(base, config.compression_ratio, manner), self.source, paragraphs=config.paragraphs
            )

        fusion = (
            Fusion(config.fusion, config.stack("encoder"), feed_forward=not config.no_fusion_ffn) if manner else None
        )
        gated_layers = 1 if config.fuse_top_layer_only else config.decoder_layers
        decoder = Decoder(
            config.stack("decoder"),
            embedding if config.share_all_embeddings else token_table(len(self.target), config.decoder_embed_dim),
            memory_dim=config.encoder_embed_dim,
            tied=config.share_all_embeddings or config.share_decoder_input_output_embed,
            gated_layers=gated_layers if config.fusion in ("bdf", "bbf") else 0,
            share_attention=config.share_memory_attention,
            countdown=config.length_control,
        )
        network = Seq2Seq(
            AidedEncoder(base, config.compression_ratio, manner, fusion),
            decoder,
            self.target,
            paragraphs=config.paragraphs,
        )
        if config.compression_ratio == 0:  # distributed training stops at a trainable parameter that is never used
            for name, parameter in network.named_parameters():
                if {"manner", "fusion", "backbone_attention", "gate"} & set(name.split(".")):
                    parameter.requires_grad_(False)
        return network

    def _manner(self, embedding: nn.Embedding) -> Manner | None:
        config = self.config
        if config.manner == "etc_pipeline":
            return EtcPipeline(Encoder(config.stack("encoder"), embedding) if config.independent_encoders else None)
        if config.manner == "itc":
            itc = WritingItc(config.stack("nat"), embedding, self.source, config.text_predictor)
            # A translator's text predictor gets no gradient until a compression loss is switched on.
            itc.text_predictor.upsample.requires_grad_(self.task == COMPRESSION)
            return itc
        if config.manner == "etc_joint":
            compressor = self.compressor and self.compressor.build()
            if not isinstance(compressor, Seq2Seq):
                raise UserError("ETC Joint needs a trained etc_compressor. Name its model folder with --compressor.")
            return EtcJoint(
                compressor,
                trains=config.joint_training,
                host_dim=config.encoder_embed_dim,
                host_vocabulary=self.source,
                subwords=self.compressor_subwords,
                moses_language=config.source_moses,
            )
        return None

    def _check(self) -> None:
        config, joined = self.config, self.source.symbols == self.target.symbols
        cure = "Binarise with --joined-dictionary."
        if self.task == COMPRESSION and not joined:
            raise UserError(f"a compressor reads and writes one language, but its two dictionaries differ. {cure}")
        if config.share_all_embeddings and not joined:
            raise UserError(f"--share-all-embeddings needs one dictionary for both sides, but they differ. {cure}")
        if config.share_all_embeddings and config.encoder_embed_dim != config.decoder_embed_dim:
            raise UserError("--share-all-embeddings needs --decoder-embed-dim to equal --encoder-embed-dim.")
        if self.task == COMPRESSION and (config.fusion != "none" or config.manner not in ("none", "itc")):
            raise UserError("a compressor has no fusion. Leave out --fusion and --manner.")
        if config.bos_token and self.task != COMPRESSION:
            raise UserError("--bos-token is for compressors that start from BART. Leave it out.")
        if config.length_control and (self.task, config.manner) != (COMPRESSION, "none"):
            raise UserError("only an etc_compressor counts down to a budget. Leave out --length-control.")
        if self.task == TRANSLATION and (config.manner == "none") != (config.fusion == "none"):
            raise UserError(f"--fusion {config.fusion} does not fit this architecture. Choose the fusion by --arch.")
