"""ITC's first stage on a reader's encoder, from plain text: SPLIT.src with SPLIT.tgt, or SPLIT.src alone, noised."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.tasks import register_task
from omegaconf import II

from tc_fairseq.data.features import Features
from tc_fairseq.data.pairs import NoisedPairs
from tc_fairseq.data.text_pairs import TextPairs
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
from tc_fairseq.networks.readers.config import READER_COMPRESSION
from tc_fairseq.tasks.reader_base import ReaderTask, ReaderTaskConfig
from tc_fairseq.text.sentences import split_sentences

logger = logging.getLogger(__name__)

SAMPLE = 2000  # lines that tell whether a corpus is one of sentences


@dataclass
class ReaderCompressionConfig(ReaderTaskConfig):
    train_subset: str = II("dataset.train_subset")


@register_task(READER_COMPRESSION, dataclass=ReaderCompressionConfig)
class ReaderCompressionTask(ReaderTask):
    name = READER_COMPRESSION
    split_sentences: bool | None = None  # whether it learns from single sentences

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"split_sentences": self.split_sentences}

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        source_file, target_file = self._file(f"{split}.src"), self._file(f"{split}.tgt")
        if not any(sources := list(read_lines(source_file))):
            raise UserError(f"{source_file} is empty. Give it a text on each line.")
        if split == self.cfg.train_subset:
            sample = sources[:: 1 + len(sources) // SAMPLE]
            self.split_sentences = 2 * sum(len(split_sentences(line)) > 1 for line in sample) < len(sample)

        tokenizer = self.spec.reading.tokenizer
        pairs: TextPairs | NoisedPairs
        if target_file.exists():
            if len(targets := list(read_lines(target_file))) != len(sources):
                raise UserError(
                    f"{target_file} has {len(targets):,} lines but {source_file.name} has {len(sources):,}. "
                    "Give each text its compression."
                )
            writes = not self.spec.config.only_scores
            pairs = TextPairs(sources, targets, tokenizer, longest=self.longest_text, writes=writes)
            sizes = pairs.sizes
            if pairs.cut:
                logger.warning(
                    "%s: %d of %d texts are cut to --max-seq-len. With --nat-layers 0, they would be read whole.",
                    *(split, pairs.cut, len(sources)),
                )
        else:
            logger.info("%s: denoising the source side", split)
            pairs = self.noised([part for line in sources for part in self._noisable(tokenizer.encode(line).ids)])
            sizes = pairs.sizes()
        self.datasets[split] = Features([], sizes, tokenizer, self.model.network.encoder.base.padding, pairs)

    def _noisable(self, ids: np.ndarray) -> list[np.ndarray]:
        """A text in parts that fit a row along with their noise."""
        room = max(1, int(self.longest_text * self.noise(paragraphs=self.cfg.paragraphs).ratio))
        return [ids[start : start + room] for start in range(0, len(ids), room)]

    def _file(self, name: str) -> Path:
        zipped = Path(self.cfg.data, f"{name}.gz")
        return zipped if zipped.exists() else Path(self.cfg.data, name)
