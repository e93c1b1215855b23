"""What the readers' tasks share: finding the encoder to start from, and noising their text."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from omegaconf import MISSING

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel, options_of
from tc_fairseq.data.features import TokenStream
from tc_fairseq.data.pairs import NoisedPairs
from tc_fairseq.errors import UserError
from tc_fairseq.models.model import NetworkModel, ReaderModel
from tc_fairseq.networks.config import option
from tc_fairseq.networks.readers.config import ARCHITECTURE, ReaderConfig
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.spec import CRITERION
from tc_fairseq.pretrained.encoder import read_encoder
from tc_fairseq.tasks.building import NetworkTask
from tc_fairseq.tasks.config import CommonConfig
from tc_fairseq.text.vocabulary import Vocabulary


@dataclass
class ReaderTaskConfig(CommonConfig):
    data: str = option(MISSING, "the folder with the files that --train-subset and --valid-subset name")
    paragraphs: bool = option(False, "ITC: noise adds and shuffles sentences, not words")


class ReaderTask(NetworkTask):
    model_class = ReaderModel
    source_dictionary = target_dictionary = None
    compressor: str | None = None
    abstains = False  # whether it learns from questions without an answer

    def __init__(self, cfg: ReaderTaskConfig) -> None:
        super().__init__(cfg)
        if cfg.noise_text:
            raise UserError("a reader's noise draws on its own data. Leave out --noise-text.")
        if not Path(cfg.data).exists():
            raise UserError(f"the data folder {cfg.data} does not exist. Check the path.")

    def facts(self) -> dict[str, Any]:
        return {"compressor": self.compressor, "abstains": self.abstains}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> NetworkModel:
        if from_checkpoint:
            raise UserError("fairseq only trains readers. Use `tc-fairseq export`, and then `tc-fairseq predict`.")
        return super().build_model(cfg)

    def new_spec(self, options: dict[str, Any], restored: Checkpoint | None) -> ReaderSpec:
        if ARCHITECTURE not in (options.get("arch"), options.get("_name")):
            raise UserError(f"the task {self.name} trains readers. Use --arch {ARCHITECTURE}.")
        config = ReaderConfig.of(self.name, options)  # a mistake is refused before anything is downloaded
        earlier = restored or (self.cfg.warm_start and Checkpoint(self.cfg.warm_start))
        if earlier and not isinstance(earlier.spec, ReaderSpec):
            raise UserError(f"{earlier.path} is no reader. Name a checkpoint or a model folder of an {ARCHITECTURE}.")
        start = earlier.model() if earlier else read_encoder(config.encoder)
        self._donor = None if restored else start
        return start.spec.successor(self.name, options)

    def donor(self) -> SavedModel | None:
        donor, self._donor = self._donor, None  # its weights need not stay in memory
        return donor

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        if options_of(cfg).get("_name") != CRITERION:
            raise UserError("a reader's head has its own loss. Leave out --criterion.")
        return super().build_criterion(cfg, *args, **kwargs)

    def vocabulary(self) -> Vocabulary:
        return self.spec.reading.tokenizer.vocabulary(self.model.network.encoder.base.embedding.num_embeddings)

    @property
    def longest_text(self) -> int:
        return self.spec.config.max_seq_len - self.spec.reading.tokenizer.marks(1)

    def noised(self, texts: Sequence[np.ndarray]) -> NoisedPairs:
        noise = self.noise(paragraphs=self.cfg.paragraphs)
        clean = TokenStream(
            [ids[: max(1, int(self.longest_text * noise.ratio))] for ids in texts]
        )  # the noise must fit too
        return NoisedPairs(clean, self.vocabulary(), noise, seed=self.cfg.seed, longest=self.longest_text)
