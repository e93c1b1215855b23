"""What the readers' tasks share: making a model that fits its checkpoints, and finding its data."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from fairseq.tasks import FairseqTask
from omegaconf import MISSING

from tc_fairseq.checkpoints.checkpoint import options_of
from tc_fairseq.checkpoints.reader_checkpoint import SavedReader, new_reader, reader_state
from tc_fairseq.data.features import TokenStream
from tc_fairseq.data.pairs import NoisedPairs
from tc_fairseq.errors import UserError
from tc_fairseq.models.reader import ReaderModel
from tc_fairseq.networks.config import flag, option
from tc_fairseq.networks.itc_compressor import WritingItc
from tc_fairseq.networks.readers.config import ARCHITECTURE
from tc_fairseq.networks.readers.network import ReaderSpec
from tc_fairseq.networks.spec import CRITERION
from tc_fairseq.nn.allocator import tune_memory
from tc_fairseq.tasks.building import file_to_restore
from tc_fairseq.tasks.config import CommonConfig
from tc_fairseq.text.noise import Noise
from tc_fairseq.text.vocabulary import Vocabulary


@dataclass
class ReaderTaskConfig(CommonConfig):
    data: str = option(MISSING, "the folder with the files that --train-subset and --valid-subset name")
    paragraphs: bool = option(False, "ITC: noise adds and shuffles sentences, not words")


class ReaderTask(FairseqTask):
    name: str
    spec: ReaderSpec
    model: ReaderModel
    source_dictionary = target_dictionary = None

    def __init__(self, cfg: ReaderTaskConfig) -> None:
        super().__init__(cfg)
        tune_memory()
        if cfg.precision not in ("auto", "float32", "bfloat16"):
            raise UserError(f"a reader trains in --precision auto, float32 or bfloat16, not {cfg.precision}.")
        if cfg.noise_text:
            raise UserError("a reader's noise draws on its own data. Leave out --noise-text.")
        if not Path(cfg.data).exists():
            raise UserError(f"the data folder {cfg.data} does not exist. Check the path.")
        self.compressor: str | None = None
        self.abstains = self.teaches_compression = False

    def state_dict(self) -> dict[str, Any]:
        return reader_state(self.spec, compressor=self.compressor, abstains=self.abstains)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> ReaderModel:
        if from_checkpoint:
            raise UserError("fairseq only trains readers. Use `tc-fairseq export`, and then `tc-fairseq predict`.")
        options = options_of(cfg)
        if ARCHITECTURE not in (options.get("arch"), options.get("_name")):
            raise UserError(f"the task {self.name} trains readers. Use --arch {ARCHITECTURE}.")
        if self.cfg.compression_ratio is not None:
            options["compression_ratio"] = self.cfg.compression_ratio
        if restored := file_to_restore(self.cfg):  # fairseq will load its weights, but not ask whether they fit
            saved = SavedReader(restored)
            self.spec = saved.successor(self.name, options)
            self._require_same(saved.spec, restored)
            network = self.spec.build()
        else:
            self.spec, network = new_reader(self.name, options, self.cfg.warm_start)
        self.model = ReaderModel(network, self.cfg.precision)
        return self.model

    def _require_same(self, saved: ReaderSpec, restored: Path) -> None:
        before, now = ({"task": each.task, **asdict(each.config)} for each in (saved, self.spec))
        if changes := [f"{flag(key)} {value}" for key, value in before.items() if value != now[key]]:
            raise UserError(
                f"{restored} was trained with {', '.join(changes)}. Give the same options to continue it, or start "
                "another model from it with --warm-start and a new --save-dir."
            )

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        if options_of(cfg).get("_name") != CRITERION:
            raise UserError("a reader's head has its own loss. Leave out --criterion.")
        criterion = super().build_criterion(cfg, *args, **kwargs)
        self.teaches_compression = criterion.teaches_compression
        if self.teaches_compression and isinstance(itc := self.model.network.encoder.manner, WritingItc):
            itc.text_predictor.upsample.requires_grad_(True)
        return criterion

    def vocabulary(self) -> Vocabulary:
        return self.spec.reading.tokenizer.vocabulary(self.model.network.encoder.base.embedding.num_embeddings)

    @property
    def longest_text(self) -> int:
        return self.spec.config.max_seq_len - self.spec.reading.tokenizer.marks(1)

    def noised(self, texts: Sequence[np.ndarray]) -> NoisedPairs:
        cfg = self.cfg
        ratio = self.spec.config.compression_ratio if cfg.noise_ratio is None else cfg.noise_ratio
        noise = Noise(ratio, cfg.noise_donors, cfg.noise_shuffle, cfg.noise_dropout, cfg.paragraphs, cfg.noise)
        clean = TokenStream([ids[: max(1, int(self.longest_text * ratio))] for ids in texts])  # the noise must fit too
        return NoisedPairs(clean, self.vocabulary(), noise, seed=cfg.seed, longest=self.longest_text)

    def get_batch_iterator(self, dataset: Any, **options: Any) -> Any:
        batches = super().get_batch_iterator(dataset, **options)
        batches.persistent_workers = False  # each epoch has its own iterator, whose idle workers would linger
        return batches
