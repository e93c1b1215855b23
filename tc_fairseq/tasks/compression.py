"""Learn to compress text, from pairs or from noised sentences, and compress it."""

import logging
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq.data import LanguagePairDataset
from fairseq.logging import metrics
from fairseq.tasks import register_task

from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.data.corpus import Corpus
from tc_fairseq.data.pairs import GivenPairs
from tc_fairseq.errors import UserError
from tc_fairseq.models.model import Seq2SeqModel
from tc_fairseq.networks import generation
from tc_fairseq.networks.config import option
from tc_fairseq.networks.itc_compressor import ItcCompressor
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import COMPRESSION
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.tasks.base import NOISE_FLAGS, BaseTask
from tc_fairseq.tasks.config import BaseConfig
from tc_fairseq.tasks.generator import Generator, Sample, needs_stock_generator, search_options
from tc_fairseq.text.length import budget
lazy from tc_fairseq.metrics.rouge import rouge_per_line

logger = logging.getLogger(__name__)


@dataclass
class CompressionConfig(BaseConfig):
    unsupervised: bool = option(False, "train and validate on the noised source side, even with targets")
    eval_rouge: bool = option(False, "compress the validation set, and log rouge1, rouge2, rougeL (and rougeLsum)")
    length_alpha: float | None = option(None, "Eq. 5's length normalisation (default: the model's, or 0.5)")
    coverage_beta: float | None = option(
        None, "Eq. 6's coverage penalty; 0.2 in the paper (default: the model's, or 0)"
    )
    kept_words: bool | None = option(None, "ITC: give the kept source words in place of generated text")
    no_kept_words: bool = option(False, "ITC: give generated text, though the model was saved with --kept-words")


@register_task(COMPRESSION, dataclass=CompressionConfig)
class CompressionTask(BaseTask):
    name = COMPRESSION
    saved_options = (*BaseTask.saved_options, "length_alpha", "coverage_beta", "kept_words")

    @classmethod
    def dictionary_files(cls, cfg: BaseConfig, folder: Path) -> tuple[Path, Path]:
        """Monolingual data has no target language, and may have no language at all."""
        cfg.source_lang, cfg.target_lang = cfg.source_lang or "src", cfg.target_lang or "None"
        source, target = super().dictionary_files(cfg, folder)
        if not source.exists() and (folder / "dict.txt").exists():
            source = folder / "dict.txt"
        return source, target if target.exists() else source

    def new_spec(self, options: dict[str, Any], restored: Checkpoint | None) -> Seq2SeqSpec:
        spec = super().new_spec(options, restored)
        if self.cfg.no_kept_words:
            self.flags["kept_words"] = False
        if spec.config.manner_class.selects_words:
            searching = ("beam", "nbest", "lenpen", "length_alpha", "coverage_beta")
            self.refuse_flags(*searching, because="an itc_compressor writes in one pass, with no search")
        elif self.cfg.kept_words or self.cfg.no_kept_words:
            raise UserError("only an itc_compressor has kept words. Leave out --kept-words.")
        return spec

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any) -> None:
        pairs = self.pairs(split, epoch, combine)
        if self.learning and (pairs.tgt is None or self.cfg.unsupervised):
            logger.info("%s: denoising the source side", split)
            noised, clean = self.noised(pairs.src), pairs.src
            pairs = LanguagePairDataset(clean, noised.sizes(), self.src_dict, clean, clean.sizes, self.tgt_dict)
            self.datasets[split] = Corpus(pairs, compression_pairs=noised, denoising=True)
        else:
            if split == self.cfg.train_subset:
                self.refuse_flags(*NOISE_FLAGS, because="without --unsupervised, pairs are learnt with no noise")
            taught = self.teaches_compression or (pairs.tgt is not None and self.spec.config.length_control)
            compression_pairs = GivenPairs(pairs.src, pairs.tgt, self.source, seed=self.cfg.seed) if taught else None
            self.datasets[split] = Corpus(pairs, compression_pairs=compression_pairs)

    def own_generator(self, models: list[Seq2SeqModel], args: Any) -> Generator | None:
        networks: list[Any] = [model.network for model in models]
        ratio = self.spec.config.compression_ratio
        if any(isinstance(network, ItcCompressor) for network in networks):
            if len(networks) > 1 or needs_stock_generator(args):
                raise UserError("an itc_compressor writes in one pass: it has no ensembles, sampling or other search.")
            kept_words = self.given.get("kept_words", False)
            return Generator(lambda x: networks[0].compress(x["src_tokens"], ratio, kept_words=kept_words))
        if needs_stock_generator(args):
            self.refuse_flags("length_alpha", "coverage_beta", because="fairseq's own searches have no Eq. 4-6")
            return None
        # From Python, or in --eval-bleu-args, there is no flag: only a value that asks for something shows.
        if "lenpen" in self.cfg.given_flags.split() or getattr(args, "lenpen", 1) != 1:
            raise UserError("--lenpen is for translation. Give a compressor Eq. 5's --length-alpha.")
        alpha = self.given.get("length_alpha", SearchOptions.alpha)
        beta = self.given.get("coverage_beta", SearchOptions.beta)
        options = search_options(args, models[0].precision, alpha=alpha, beta=beta)
        return Generator(lambda x: generation.compress(networks, x["src_tokens"], ratio, options))

    def finished(self, sentence: list[int], found: Hypothesis) -> Hypothesis:
        limit = budget(len(sentence), self.spec.config.compression_ratio)
        return generation.finished(self.model.network, found, self.source.pieces(sentence), limit)

    def valid_step(self, sample: Sample, model: Seq2SeqModel, criterion: Any) -> tuple[Any, Any, dict[str, Any]]:
        loss, size, log = super().valid_step(sample, model, criterion)
        if self.cfg.eval_rouge:
            found = self.build_generator([self.model], Namespace()).generate([model], sample)
            hypotheses = [self.target.decode(best[0]["tokens"].tolist()) for best in found]
            references = list(map(self.target.decode, sample["target"].tolist()))
            scores = rouge_per_line(hypotheses, references, paragraphs=self.spec.config.paragraphs)
            log |= {name: sum(per_line) for name, per_line in scores.items()}
        return loss, size, log

    def reduce_metrics(self, logging_outputs: list[dict[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        lines = int(sum(log["nsentences"] for log in logging_outputs))
        for name in logging_outputs[0]:
            if name.startswith("rouge") and lines:
                metrics.log_scalar(name, float(sum(log[name] for log in logging_outputs)) / lines, lines, round=2)
