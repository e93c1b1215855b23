"""The half of a task that makes a model fit its data and its checkpoints."""

import json
import logging
from argparse import Namespace
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from fairseq.data import Dictionary, encoders
from fairseq.tasks.translation import TranslationTask

import tc_fairseq.tasks.saving  # noqa: F401
from tc_fairseq.checkpoints.checkpoint import Checkpoint, options_of, saved_spec, task_state
from tc_fairseq.checkpoints.stock import stock_config
from tc_fairseq.checkpoints.warm_start import warm_start
from tc_fairseq.errors import UserError
from tc_fairseq.models.model import NetworkModel
from tc_fairseq.models.registry import fill_in
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig, flag
from tc_fairseq.networks.itc_compressor import WritingItc
from tc_fairseq.networks.spec import ModelSpec
from tc_fairseq.nn.allocator import tune_memory
from tc_fairseq.nn.precision import check_precision
from tc_fairseq.tasks.config import BaseConfig, CommonConfig
from tc_fairseq.text.length import check_ratio
from tc_fairseq.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


class ModelBuildingTask(TranslationTask):
    name: str
    spec: ModelSpec  # of the model built last
    model: NetworkModel

    def __init__(self, cfg: BaseConfig, src_dict: Dictionary, tgt_dict: Dictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        tune_memory()
        check_precision(cfg.precision)
        if cfg.compression_ratio is not None:
            check_ratio(cfg.compression_ratio)
        self.source, self.target = Vocabulary(src_dict.symbols), Vocabulary(tgt_dict.symbols)
        self.learning = self.teaches_compression = False  # known once there is a criterion
        self._saved: ModelSpec | None = None  # of the checkpoint whose weights fairseq is about to load

    def state_dict(self) -> dict[str, Any]:
        return task_state(self.spec, self.cfg.source_lang, self.cfg.target_lang)

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._expect(saved_spec(state_dict, "the checkpoint"), "the checkpoint")

    def _expect(self, saved: ModelSpec | None, name: str) -> None:
        self._saved = saved
        if saved is not None:
            self._require_task(saved.task, name)
            cure = "Binarise with the dictionaries that it was trained with (--srcdict, --tgtdict)."
            self.source.require(saved.source.symbols, mine=f"the source in {self.cfg.data}", theirs=name, cure=cure)
            self.target.require(saved.target.symbols, mine=f"the target in {self.cfg.data}", theirs=name, cure=cure)

    def _require_task(self, task: str, name: str) -> None:
        if task != self.name:
            raise UserError(f"{name} belongs to the task {task}, not to {self.name}. Use --task {task}.")

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> NetworkModel:
        restored = None if from_checkpoint else file_to_restore(self.cfg)
        config = self._config(cfg)
        if restored:  # fairseq will load its weights, but not ask this task whether they fit
            self._expect(Checkpoint(restored).saved, str(restored))
            self._require_same_network(config, restored)
        if not from_checkpoint and self.cfg.precision in ("float16", "int8"):
            raise UserError(f"--precision {self.cfg.precision} is for decoding. Train with auto, or with --fp16.")

        self.spec = self.complete(ModelSpec(self.name, config, self.source, self.target), self._saved)
        self.model = NetworkModel(self.spec, self.cfg.precision)
        if not from_checkpoint and not restored:
            self.initialise(self.model)
        if self.cfg.eval_bleu:
            detokeniser = Namespace(tokenizer=self.cfg.eval_bleu_detok, **json.loads(self.cfg.eval_bleu_detok_args))
            self.tokenizer = encoders.build_tokenizer(detokeniser)
            self.sequence_generator = self.build_generator(
                [self.model], Namespace(**json.loads(self.cfg.eval_bleu_args))
            )
        return self.model

    def complete(self, spec: ModelSpec, saved: ModelSpec | None) -> ModelSpec:
        """Add what neither the options nor the dictionaries tell."""
        return spec

    def initialise(self, model: NetworkModel) -> None:
        """Give a new model its first weights. A resumed or a finished one needs none of the files read here."""
        if self.cfg.warm_start:
            count = warm_start(model.network, model.spec, self.cfg.warm_start)
            logger.info("warm start: %d tensors from %s", count, self.cfg.warm_start)

    def _config(self, cfg: Any) -> ModelConfig:
        name = getattr(cfg, "_name", None) or cfg.arch
        if name in ARCHITECTURES:
            self._require_task(ARCHITECTURES[name][0], name)
            options = Namespace(**options_of(cfg))
            fill_in(name, options)
            config = ModelConfig.of(vars(options))
        else:
            config = stock_config(options_of(cfg))
        ratio = self.cfg.compression_ratio
        return config if ratio is None else replace(config, compression_ratio=ratio)

    def _require_same_network(self, config: ModelConfig, restored: Path) -> None:
        """A run that resumes itself must also keep its ratio, which would otherwise fall back to the default."""
        free = {"dropout", "attention_dropout", "activation_dropout", "fusion_warmup_updates"}
        free |= {"max_source_positions", "max_target_positions"}
        if restored.parent != Path(self.cfg.save_dir):
            free |= {"compression_ratio", "joint_training"}
        before = asdict(self._saved.config) if self._saved else {}
        changes = [f"{flag(k)} {v}" for k, v in before.items() if k not in free and v != getattr(config, k)]
        if changes:
            raise UserError(
                f"{restored} was trained with {', '.join(changes)}. Give the same --arch and options to continue it, "
                "or start another model from it with --warm-start and a new --save-dir."
            )

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        self.learning, self.teaches_compression = True, getattr(criterion, "teaches_compression", False)
        if self.teaches_compression and isinstance(itc := self.model.network.encoder.manner, WritingItc):
            itc.text_predictor.upsample.requires_grad_(True)
        return criterion


def file_to_restore(cfg: CommonConfig) -> Path | None:
    if cfg.warm_start and cfg.finetune_from_model:
        raise UserError("--warm-start and --finetune-from-model both give the first weights. Keep one.")
    if cfg.restore_file != "checkpoint_last.pt":
        if not Path(cfg.restore_file).is_file():  # fairseq would train from scratch without a word
            raise UserError(f"--restore-file {cfg.restore_file} does not exist. Check the path.")
        return Path(cfg.restore_file)
    candidates = [f"{cfg.save_dir}/checkpoint_last.pt", cfg.finetune_from_model]
    return next((Path(path) for path in candidates if path and Path(path).is_file()), None)
