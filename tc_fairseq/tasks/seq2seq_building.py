"""The half of a translation or compression task that makes a model fit its dictionaries."""

import json
from argparse import Namespace
from typing import Any

from fairseq.data import Dictionary, encoders
from fairseq.tasks.translation import TranslationTask

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel, recorded_spec
from tc_fairseq.checkpoints.migrations import migrated_record
from tc_fairseq.checkpoints.stock import stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.models.model import NetworkModel, Seq2SeqModel
from tc_fairseq.models.registry import fill_in
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.tasks.building import NetworkTask
from tc_fairseq.tasks.config import BaseConfig
from tc_fairseq.text.vocabulary import Vocabulary


class Seq2SeqBuildingTask(NetworkTask, TranslationTask):
    model_class = Seq2SeqModel
    saved: Seq2SeqSpec | None = None  # of the checkpoint whose weights fairseq is about to load

    def __init__(self, cfg: BaseConfig, src_dict: Dictionary, tgt_dict: Dictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        self.source, self.target = Vocabulary(src_dict.symbols), Vocabulary(tgt_dict.symbols)

    def facts(self) -> dict[str, Any]:
        return {"languages": [self.cfg.source_lang, self.cfg.target_lang]}  # fairseq records none that it inferred

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._expect(recorded_spec(migrated_record(state_dict, "the checkpoint")), "the checkpoint")

    def new_spec(self, options: dict[str, Any], restored: Checkpoint | None) -> Seq2SeqSpec:
        if restored:
            self._expect(restored.spec, str(restored.path))
        if (name := options.get("_name") or options["arch"]) not in ARCHITECTURES:
            return Seq2SeqSpec(self.name, stock_config(options), self.source, self.target)
        self._require_task(ARCHITECTURES[name][0], name)
        fill_in(name, filled := Namespace(**options))
        origin = self.saved.origin if self.saved else None
        return Seq2SeqSpec(self.name, ModelConfig.of(vars(filled)), self.source, self.target, origin=origin)

    def donor(self) -> SavedModel | None:
        if self.spec.config.freeze_pretrained and not self.cfg.warm_start:
            raise UserError("--freeze-pretrained would freeze random weights. Name a translator with --warm-start.")
        return Checkpoint(self.cfg.warm_start).model((self.source, self.target)) if self.cfg.warm_start else None

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> NetworkModel:
        model = super().build_model(cfg, from_checkpoint)
        if self.cfg.eval_bleu:
            detokeniser = Namespace(tokenizer=self.cfg.eval_bleu_detok, **json.loads(self.cfg.eval_bleu_detok_args))
            self.tokenizer = encoders.build_tokenizer(detokeniser)
            self.sequence_generator = self.build_generator([model], Namespace(**json.loads(self.cfg.eval_bleu_args)))
        return model

    def _expect(self, saved: Seq2SeqSpec | None, name: str) -> None:
        self.saved = saved
        if saved is not None:
            self._require_task(saved.task, name)
            cure = "Binarise with the dictionaries that it was trained with (--srcdict, --tgtdict)."
            self.source.require(saved.source.symbols, mine=f"the source in {self.cfg.data}", theirs=name, cure=cure)
            self.target.require(saved.target.symbols, mine=f"the target in {self.cfg.data}", theirs=name, cure=cure)

    def _require_task(self, task: str, name: str) -> None:
        if task != self.name:
            raise UserError(f"{name} belongs to the task {task}, not to {self.name}. Use --task {task}.")
