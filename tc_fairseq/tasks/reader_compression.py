"""ITC's first stage on a reader's encoder, from plain text: SPLIT.src with SPLIT.tgt, or SPLIT.src alone, noised."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.tasks import register_task

from tc_fairseq.data.features import Features, TokenStream
from tc_fairseq.data.pairs import GivenPairs, NoisedPairs
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
from tc_fairseq.networks.readers.config import READER_COMPRESSION
from tc_fairseq.tasks.reader_base import ReaderTask, ReaderTaskConfig

logger = logging.getLogger(__name__)


@register_task(READER_COMPRESSION, dataclass=ReaderTaskConfig)
class ReaderCompressionTask(ReaderTask):
    name = READER_COMPRESSION

    def load_dataset(self, split: str, **kwargs: Any) -> None:
        source_file, target_file = self._file(f"{split}.src"), self._file(f"{split}.tgt")
        if not (sources := self._encoded(source_file)):
            raise UserError(f"{source_file} is empty. Give it a text on each line.")
        compression_pairs: GivenPairs | NoisedPairs
        if target_file.exists():
            if len(targets := self._encoded(target_file)) != len(sources):
                raise UserError(
                    f"{target_file} has {len(targets):,} lines but {source_file.name} has {len(sources):,}. "
                    "Give each text its compression."
                )
            stream = TokenStream(sources)
            compression_pairs, sizes = GivenPairs(stream, TokenStream(targets), self.vocabulary()), stream.sizes
        else:
            logger.info("%s: denoising the source side", split)
            compression_pairs = self.noised(sources)
            sizes = compression_pairs.sizes()
        padding = self.model.network.encoder.base.padding
        self.datasets[split] = Features([], sizes, self.spec.reading.tokenizer, padding, compression_pairs)

    def _file(self, name: str) -> Path:
        zipped = Path(self.cfg.data, f"{name}.gz")
        return zipped if zipped.exists() else Path(self.cfg.data, name)

    def _encoded(self, path: Path) -> list[np.ndarray]:
        return [self.spec.reading.tokenizer.encode(line).ids[: self.longest_text] for line in read_lines(path)]
