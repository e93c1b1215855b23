"""What both tasks share in reading data and in generating."""

from functools import partial
from pathlib import Path
from typing import Any

from fairseq import utils
from fairseq.data import LanguagePairDataset, data_utils
from fairseq.search import DiverseBeamSearch
from fairseq.sequence_generator import SequenceGenerator
from fairseq.tasks.translation import TranslationTask

import tc_fairseq.data.byte_merges
import tc_fairseq.data.normalising_moses  # noqa: F401
from tc_fairseq.checkpoints.export import reads_single_sentences
from tc_fairseq.data.corpus import Corpus
from tc_fairseq.data.pairs import NoisedPairs
from tc_fairseq.data.streams import Stream, load_donors, load_stream, share_of_several_sentences
from tc_fairseq.errors import UserError
from tc_fairseq.models.model import Seq2SeqModel
from tc_fairseq.nn.batches import unpadded
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.tasks.config import BaseConfig
from tc_fairseq.tasks.generator import Generated, Generator, Sample, check_search
from tc_fairseq.tasks.report import LossReport
from tc_fairseq.tasks.sentences import by_sentence
from tc_fairseq.tasks.seq2seq_building import Seq2SeqBuildingTask
from tc_fairseq.text.vocabulary import EOS

NOISE_FLAGS = ("noise", "noise_text", "noise_ratio", "noise_donors", "noise_shuffle", "noise_dropout")


class BaseTask(Seq2SeqBuildingTask):
    @classmethod
    def setup_task(cls, cfg: BaseConfig, from_checkpoint: bool = False, **kwargs: Any) -> BaseTask:
        folder = Path(utils.split_paths(cfg.data)[0])
        if not folder.is_dir():
            raise UserError(f"the data folder {folder} does not exist. Name a --destdir of fairseq-preprocess.")
        if cfg.num_batch_buckets:
            raise UserError("--num-batch-buckets pads for TPUs, and our models compute on no padding. Leave it out.")
        cfg.upsample_primary = max(1, cfg.upsample_primary)  # fairseq's default, -1, crashes where there is a train1
        source, target = data_utils.infer_language_pair(str(folder))
        cfg.source_lang, cfg.target_lang = cfg.source_lang or source, cfg.target_lang or target
        paths = cls.dictionary_files(cfg, folder)
        for path in paths:
            if not path.exists():
                raise UserError(f"{path} does not exist. Name the languages with -s and -t, or check the data folder.")
        return cls(cfg, *(cls.load_dictionary(str(path)) for path in paths), from_checkpoint=from_checkpoint)

    @classmethod
    def dictionary_files(cls, cfg: BaseConfig, folder: Path) -> tuple[Path, Path]:
        return folder / f"dict.{cfg.source_lang}.txt", folder / f"dict.{cfg.target_lang}.txt"

    def noised(self, sentences: Stream) -> NoisedPairs:
        cfg, config = self.cfg, self.spec.config
        noise = self.noise(paragraphs=config.paragraphs)
        donors = cfg.noise_text and load_donors(Path(cfg.noise_text), cfg.source_lang, self.src_dict)
        longest = config.max_source_positions - 1
        return NoisedPairs(sentences, self.source, noise, seed=cfg.seed, longest=longest, donors=donors)

    def folder(self, split: str, epoch: int, paths: str | None = None) -> Path:
        """fairseq's rule for several data folders: training takes them in turn, and the other sets are in the first."""
        folders = utils.split_paths(paths or self.cfg.data)
        return Path(folders[(epoch - 1) % len(folders) if split == self.cfg.train_subset else 0])

    def pairs(self, split: str, epoch: int, combine: bool) -> LanguagePairDataset:
        try:
            TranslationTask.load_dataset(self, split, epoch, combine)
            pairs = self.datasets.pop(split)
        except FileNotFoundError:
            pairs = self.unpaired(split, epoch, combine)
        if self.learning and split == self.cfg.train_subset:
            self.several_sentences = share_of_several_sentences(pairs.src, self.source)
        return pairs

    def stream_options(self, combine: bool) -> dict[str, Any]:
        """What makes a stream of ours line up with the source that fairseq loads."""
        longest = self.cfg.max_source_positions if self.cfg.truncate_source else None
        return {"combine": combine, "upsample": self.cfg.upsample_primary, "truncate_to": longest}

    def unpaired(self, split: str, epoch: int, combine: bool) -> LanguagePairDataset:
        folder = self.folder(split, epoch)
        sources = load_stream(folder, split, self.cfg.source_lang, self.src_dict, **self.stream_options(combine))
        if sources is None:
            raise UserError(f"{folder} has no {split} set. Binarise one, or name another set.")
        return LanguagePairDataset(sources, sources.sizes, self.src_dict, tgt_dict=self.tgt_dict)

    def build_generator(self, models: list[Seq2SeqModel], args: Any, *more: Any, **kwargs: Any) -> Any:
        for model in models:
            model.freeze()
        check_search(args)
        self.report = LossReport(translates=not self.spec.is_compressor)
        if (generator := self.own_generator(models, args)) is None:
            return super().build_generator(models, args, *more, **kwargs)
        config, settings = self.spec.config, self.checkpoint and self.checkpoint.settings
        splits = settings.split_sentences if settings else reads_single_sentences(config, self.several_sentences)
        if splits:
            generator.search = partial(by_sentence, generator.search, self.source, self.target)
        return generator

    def own_generator(self, models: list[Seq2SeqModel], args: Any) -> Generator | None:
        """Our search, unless `args` ask for something that only fairseq's has."""
        raise NotImplementedError

    def inference_step(self, generator: Any, models: list[Seq2SeqModel], sample: Sample, **kwargs: Any) -> Generated:
        if isinstance(getattr(generator, "search", None), DiverseBeamSearch):
            sample = sample | {"id": None}  # which it would take for rows of the batch
        found = super().inference_step(generator, models, sample, **kwargs)
        if not self.learning:
            self.report.add(generator, sample["net_input"]["src_tokens"], found)
        if isinstance(generator, SequenceGenerator):  # which knows no limit of a sentence's own
            for sentence, hypotheses in zip(unpadded(sample["net_input"]["src_tokens"]), found, strict=True):
                for hypothesis in hypotheses:
                    tokens, scores = hypothesis["tokens"], hypothesis["positional_scores"]
                    whole = self.finished(sentence, Hypothesis(tokens[:-1].tolist(), 0.0, scores.tolist()))
                    hypothesis["tokens"] = tokens.new_tensor([*whole.tokens, EOS])
                    hypothesis["positional_scores"] = scores.new_tensor(whole.log_probs)
        return found

    def finished(self, sentence: list[int], found: Hypothesis) -> Hypothesis:
        """What fairseq's own search wrote, as ours would have given it."""
        return found if sentence else found._replace(tokens=[], log_probs=found.log_probs[-1:])

    def build_dataset_for_inference(self, *args: Any, **kwargs: Any) -> Corpus:
        return Corpus(super().build_dataset_for_inference(*args, **kwargs))

    def get_batch_iterator(self, dataset: Any, **options: Any) -> Any:
        if self.cfg.num_shards > 1 and options.get("num_shards") == 1 and not self.learning:
            # fairseq-generate takes these two flags and then ignores them.
            options.update(num_shards=self.cfg.num_shards, shard_id=self.cfg.shard_id)
        return super().get_batch_iterator(dataset, **options)
