"""Span reading, choice reading and entailment, from data sets in their original layouts."""

import logging
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.tasks import register_task
from omegaconf import II

from tc_fairseq.checkpoints.folder import located
from tc_fairseq.data.features import Features
from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import is_archive
from tc_fairseq.inference.compressions import CachedCompressor
from tc_fairseq.models.model import NetworkModel
from tc_fairseq.networks.config import option
from tc_fairseq.networks.readers.config import CHOICE_READING, ENTAILMENT, SPAN_READING
from tc_fairseq.tasks.reader_base import ReaderTask, ReaderTaskConfig

logger = logging.getLogger(__name__)

# What a set is called in the data as published, in order of preference.
_FILES = ("{}.*", "{}-*.json*", "multinli_*_{}.jsonl*")
_VALID = ("valid", "dev", "dev_matched")


@dataclass
class ReadingConfig(ReaderTaskConfig):
    compressor: str | None = option(None, "ETC: a compressor's model folder, or a baseline such as lead")
    compression_cache: str | None = option(
        None, "ETC: the file that keeps compressions, which runs can share (default: compressions.db in --save-dir)"
    )
    train_subset: str = II("dataset.train_subset")
    cpu: bool = II("common.cpu")


class ReadingTask(ReaderTask):
    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> NetworkModel:
        model = super().build_model(cfg, from_checkpoint)
        self.spec.config.check_compressor(self.cfg.compressor)
        self.compressor = self.cfg.compressor and located(self.cfg.compressor)
        return model

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        path, reading = self._file(split), self.spec.reading
        reading.check(examples := reading.read(path), path)
        compressions = self._compressed([text for example in examples for text in reading.texts(example)])
        features = [feature for example in examples for feature in reading.features(example, compressions)]
        logger.info("%s: %d examples from %s, as %d features", split, len(examples), path, len(features))
        if split == self.cfg.train_subset:
            self.abstains = any(example.gold == () for example in examples)
        compression_pairs = None
        if self.teaches_compression:
            compression_pairs = self.noised(
                [next(chunk.ids for chunk in feature.rows[0] if chunk.text) for feature in features]
            )
        sizes, padding = np.array([feature.size for feature in features]), self.model.network.encoder.base.padding
        self.datasets[split] = Features(features, sizes, reading.tokenizer, padding, compression_pairs)

    def _file(self, split: str) -> Path:
        folder = Path(self.cfg.data)
        if is_archive(folder):
            return folder / ("dev" if split == "valid" else split)
        for name in _VALID if split == "valid" else [split]:
            if (folder / name).exists():
                return folder / name
            for pattern in _FILES:
                if len(found := sorted(p for p in folder.glob("*") if fnmatch(p.name, pattern.format(name)))) > 1:
                    raise UserError(
                        f"both {found[0]} and {found[1].name} could be the {split} set. "
                        "Name one file with --train-subset or --valid-subset."
                    )
                if found:
                    return found[0]
        raise UserError(f"{folder} has no {split} set. Name its files with --train-subset and --valid-subset.")

    def _compressed(self, texts: list[str]) -> dict[str, str] | None:
        if not (self.compressor and self.spec.config.reads_compressions):
            return None
        cache = Path(self.cfg.compression_cache or Path(self.cfg.save_dir, "compressions.db"))
        device = f"cuda:{torch.cuda.current_device()}" if torch.cuda.is_available() and not self.cfg.cpu else "cpu"
        return CachedCompressor(self.compressor, self.spec.config, cache, device)(texts)


@register_task(SPAN_READING, dataclass=ReadingConfig)
class SpanReadingTask(ReadingTask):
    name = SPAN_READING


@register_task(CHOICE_READING, dataclass=ReadingConfig)
class ChoiceReadingTask(ReadingTask):
    name = CHOICE_READING


@register_task(ENTAILMENT, dataclass=ReadingConfig)
class EntailmentTask(ReadingTask):
    name = ENTAILMENT
