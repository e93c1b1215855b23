"""Translation with a plain model, or with one that a compression aids."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from fairseq.tasks import register_task
from fairseq.utils import split_paths
from torch import Tensor

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.checkpoints.folder import ModelFolder
from tc_fairseq.checkpoints.settings import Seq2SeqSettings
from tc_fairseq.data.corpus import Corpus
from tc_fairseq.data.pairs import GivenPairs
from tc_fairseq.data.streams import load_compressions
from tc_fairseq.errors import UserError
from tc_fairseq.inference.model import Model
from tc_fairseq.models.model import NetworkModel, Seq2SeqModel
from tc_fairseq.networks import generation
from tc_fairseq.networks.config import option
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION, TRANSLATION
from tc_fairseq.nn.batches import padded, unpadded
from tc_fairseq.tasks.base import NOISE_FLAGS, BaseTask
from tc_fairseq.tasks.config import BaseConfig
from tc_fairseq.tasks.generator import Generated, Generator, Sample, needs_stock_generator, search_options
from tc_fairseq.text.words import Marking


@dataclass
class AidedTranslationConfig(BaseConfig):
    compressions: str | None = option(None, "folder of the binarised compressions (default: DATA/compressions)")
    compressor: str | None = option(
        None, "a compressor's model folder: for ETC Joint or itc_pretrained to hold, or to compress with in decoding"
    )


@register_task(TRANSLATION, dataclass=AidedTranslationConfig)
class AidedTranslationTask(BaseTask):
    name = TRANSLATION
    reads_compressions = False  # whether any model built so far does
    compressor: str | Path | None = None  # the folder that makes those compressions while decoding
    stream_ratio: float | None = None  # None leaves it to that compressor
    bpe: Any = None
    source_tokenizer: Any = None

    def new_spec(self, options: dict[str, Any], restored: Checkpoint | None) -> Seq2SeqSpec:
        spec = super().new_spec(options, restored)
        self.reads_compressions |= spec.config.reads_compressions
        if spec.config.manner_class.holds_compressor and self.saved:
            return replace(spec, compressor=self.saved.compressor, compressor_subwords=self.saved.compressor_subwords)
        if spec.config.manner_class.holds_compressor and self.cfg.compressor:
            spec.compressor = compressor = Checkpoint(self.cfg.compressor).model().spec
            if spec.config.manner_class.holds_scorer:  # which brings its own tokenizer
                return spec
            if compressor.task != COMPRESSION:
                raise UserError(f"--compressor {self.cfg.compressor} is no etc_compressor. Name one.")
            if compressor.source.symbols != self.source.symbols:
                spec.compressor_subwords = ModelFolder.read(Path(self.cfg.compressor), Seq2SeqSettings).subwords
        return spec

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> NetworkModel:
        model = super().build_model(cfg, from_checkpoint)
        if not from_checkpoint and not self.spec.config.manner_class.holds_compressor:
            self.refuse_flags("compressor", because="in training, only ETC Joint and itc_pretrained take a compressor")
        if self.spec.config.reads_compressions:
            self.compressor = self.cfg.compressor or (self.checkpoint.bundled_compressor if self.checkpoint else None)
            self.stream_ratio = self.given.get("compression_ratio")
        if self.has_saved_config and self.checkpoint:
            self._adopt_saved_config(self.checkpoint)
        return model

    def _adopt_saved_config(self, checkpoint: Checkpoint) -> None:
        """Keep of it what still holds."""
        trained = checkpoint.task_options
        is_inherited = "compressions" not in self.cfg.given_flags.split()
        is_inherited &= self.cfg.compressions == trained.get("compressions")
        if is_inherited and Path(self.cfg.data).resolve() != Path(trained["data"]).resolve():
            self.cfg.compressions = None  # other data has compressions of its own
        if not self.command.common_eval.path:  # `from_pretrained` segments without asking the task
            self.build_bpe(self.command.bpe)
            self.build_tokenizer(self.command.tokenizer)

    def initialise(self) -> None:
        if self.spec.compressor:
            trained = Checkpoint(self.cfg.compressor).model().weights
            self.model.network.encoder.manner.compressor.load_state_dict(trained)
        super().initialise()

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any) -> None:
        pairs = self.pairs(split, epoch, combine)
        if self.learning and pairs.tgt is None:
            raise UserError(f"the {split} set has no translations. Binarise it without --only-source.")
        if self.cfg.compressions and len(split_paths(self.cfg.compressions)) != len(split_paths(self.cfg.data)):
            raise UserError("each data folder needs its own compressions. List as many, as in --compressions A:B.")
        folder = self.folder(split, epoch, self.cfg.compressions)
        if self.cfg.compressions is None:
            folder /= "compressions"
        as_input = self.reads_compressions and (self.learning or self.cfg.compressor is None)
        as_target = self.teaches_compression and (self.cfg.compressions is not None or folder.exists())

        stream = None
        if as_input or as_target:
            language = self.cfg.source_lang
            options = self.stream_options(combine)
            stream = load_compressions(folder, split, language, self.src_dict, lines=len(pairs), **options)
        elif self.spec.config.compression_ratio > 0:
            self.refuse_flags("compressions", because="nothing here reads a stream of compressions")
        if split == self.cfg.train_subset and (as_target or not self.teaches_compression):
            self.refuse_flags(*NOISE_FLAGS, because="only ITC's compression loss uses noise, and only without a stream")
        compression_pairs = None
        if self.teaches_compression:
            compression_pairs = GivenPairs(pairs.src, stream, self.source) if as_target else self.noised(pairs.src)
        self.datasets[split] = Corpus(
            pairs, compressions=stream if as_input else None, compression_pairs=compression_pairs
        )

    def own_generator(self, models: list[Seq2SeqModel], args: Any) -> Generator | None:
        if not any(model.spec.config.manner_class.reads_compressions for model in models) and models[0].for_inference:
            self.refuse_flags("compressor", because="this model reads no compressions as text")
        if needs_stock_generator(args):
            return None
        networks: list[Any] = [model.network for model in models]
        options = search_options(args, models[0].precision)
        return Generator(
            lambda x: generation.translate(networks, x["src_tokens"], options, x.get("compression_tokens"))
        )

    def build_bpe(self, args: Any) -> Any:
        self.bpe = super().build_bpe(args)
        return self.bpe

    def build_tokenizer(self, args: Any) -> Any:
        self.source_tokenizer = super().build_tokenizer(args)
        return self.source_tokenizer

    def inference_step(self, generator: Any, models: list[Seq2SeqModel], sample: Sample, **kwargs: Any) -> Generated:
        inputs = sample["net_input"]
        if self.reads_compressions and "compression_tokens" not in inputs:
            inputs["compression_tokens"] = self._compress(inputs["src_tokens"])
        return super().inference_step(generator, models, sample, **kwargs)

    @cached_property
    def _compressor(self) -> Model:
        if self.compressor is None:
            raise UserError(
                "this model reads a compression of each line. Name a compressor's folder with --compressor."
            )
        device = self.model.network.encoder.base.embedding.weight.device
        return Model(self.compressor, precision=self.cfg.precision, device=str(device))

    def _compress(self, tokens: Tensor) -> Tensor:
        """Through plain text, which is then segmented as the source was."""
        compressor = self._compressor
        if (
            self.bpe is None
            and compressor.spec.source.symbols != self.source.symbols
            and self.source.marking is not Marking.NONE
        ):
            raise UserError(
                "the compressor has other subwords than the translator, so its output must be segmented again. "
                "Name the translator's with --bpe and --sentencepiece-model or --bpe-codes."
            )
        texts = list(map(self.source.decode, unpadded(tokens)))
        if self.source_tokenizer is not None:
            texts = list(map(self.source_tokenizer.decode, texts))
        lines = compressor.compress(texts, ratio=self.stream_ratio)
        if self.source_tokenizer is not None:
            lines = list(map(self.source_tokenizer.encode, lines))
        if self.bpe is not None:
            pieces = [self.bpe.encode(line).split() for line in lines]
        else:
            pieces = list(map(str.split if self.source.marking is Marking.NONE else compressor.segment, lines))
        return padded(list(map(self.source.encode, pieces))).to(tokens.device)
