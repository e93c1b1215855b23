"""The half of a translation or compression task that makes a model fit its dictionaries."""

import json
import logging
from argparse import Namespace
from pathlib import Path
from typing import Any, ClassVar

from fairseq.data import Dictionary, encoders
from fairseq.tasks.translation import TranslationTask
from fairseq.utils import split_paths

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel, options_of, recorded_spec
from tc_fairseq.checkpoints.migrations import migrated_record
from tc_fairseq.checkpoints.settings import has_settings
from tc_fairseq.checkpoints.stock import check_stock_training, stock_config
from tc_fairseq.errors import UserError
from tc_fairseq.models.model import NetworkModel, Seq2SeqModel
from tc_fairseq.models.registry import fill_in
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig, flag
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.tasks.building import NetworkTask
from tc_fairseq.tasks.config import BaseConfig
from tc_fairseq.text.vocabulary import Vocabulary
from tc_fairseq.text.words import Marking

logger = logging.getLogger(__name__)

_REMOVE_BPE = {Marking.SENTENCEPIECE: "sentencepiece", Marking.SUBWORD_NMT: "subword_nmt"}
_LIMITS = {"max_source_positions": "encoder_learned_pos", "max_target_positions": "decoder_learned_pos"}


class Seq2SeqBuildingTask(NetworkTask, TranslationTask):
    model_class = Seq2SeqModel
    saved_options: ClassVar[tuple[str, ...]] = ("compression_ratio",)  # what decoding takes over from training
    saved: Seq2SeqSpec | None = None  # of the checkpoint whose weights fairseq is about to load
    checkpoint: Checkpoint | None = None  # that checkpoint, where the command tells its path
    several_sentences: float | None = None  # the share of the training's source lines that hold several

    def __init__(self, cfg: BaseConfig, src_dict: Dictionary, tgt_dict: Dictionary, *, from_checkpoint: bool) -> None:
        """With `from_checkpoint`, as in fairseq-validate and `from_pretrained`, `cfg` is mostly the training's."""
        super().__init__(cfg, src_dict, tgt_dict)
        self.source, self.target = Vocabulary(src_dict.symbols), Vocabulary(tgt_dict.symbols)
        self.has_saved_config = from_checkpoint
        self.flags = {
            name: value for name in (*self.saved_options, *_LIMITS) if (value := getattr(cfg, name)) is not None
        }
        self.given: dict[str, Any] = {}  # of `saved_options`: the flags, and else what the checkpoint was given
        self._checkpoints = iter([Checkpoint(path, mapped=True) for path in self._paths()])  # checked before all else

    def _paths(self) -> list[str]:
        """The checkpoints that fairseq is going to load. `from_pretrained` names only their folder, as the data."""
        if self.command is not None and (paths := self.command.common_eval.path):
            return [path.replace(".pt", f"{self.cfg.checkpoint_suffix}.pt") for path in split_paths(paths)]
        return [self.cfg.data] if self.has_saved_config and has_settings(Path(self.cfg.data)) else []

    def facts(self) -> dict[str, Any]:
        languages = [self.cfg.source_lang, self.cfg.target_lang]  # fairseq records none that it inferred
        return {"languages": languages, "given": self.given, "several_sentences": self.several_sentences}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self._expect(recorded_spec(migrated_record(state_dict, "the checkpoint")), "the checkpoint")
        self.several_sentences = state_dict.get("several_sentences")
        self.checkpoint = next(self._checkpoints, None)
        self.given = self.checkpoint.given if self.checkpoint else state_dict.get("given", {})

    def new_spec(self, options: dict[str, Any], restored: Checkpoint | None) -> Seq2SeqSpec:
        if restored:
            self._expect(restored.spec, str(restored.path))
            self.given = restored.given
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
        options = options_of(cfg)
        if from_checkpoint:
            options |= self._decoding_options(options)
        else:
            check_stock_training(options)
            self.flags |= {name: options[name] for name in self.saved_options if options.get(name) is not None}
            options |= {name: self.flags[name] for name in _LIMITS if name in self.flags}
        model = super().build_model(options, from_checkpoint)
        self._settle_options()
        if self.cfg.eval_bleu:
            if self.cfg.eval_bleu_remove_bpe is None:  # fairseq would score the subwords
                self.cfg.eval_bleu_remove_bpe = _REMOVE_BPE.get(self.target.marking)
            detokeniser = Namespace(tokenizer=self.cfg.eval_bleu_detok, **json.loads(self.cfg.eval_bleu_detok_args))
            self.tokenizer = encoders.build_tokenizer(detokeniser)
            self.sequence_generator = self.build_generator([model], Namespace(**json.loads(self.cfg.eval_bleu_args)))
        return model

    def _decoding_options(self, options: dict[str, Any]) -> dict[str, Any]:
        """What a command may change about a trained network."""
        own = vars(self.saved.config) if self.saved else {}
        for name in own.keys() & {"compression_ratio", *_LIMITS}:
            if options.get(name) not in (None, own[name]):  # by --model-overrides
                self.flags.setdefault(name, options[name])
        changes = {"compression_ratio": (own | self.given | self.flags).get("compression_ratio")}
        for name in self.flags.keys() & _LIMITS.keys():
            if not options.get(_LIMITS[name]):
                changes[name] = self.flags[name]
            elif self.flags[name] > (learnt := options.get(name) or getattr(ModelConfig, name)):
                raise UserError(f"the model has learnt only {learnt:,} positions. Give {flag(name)} no more than that.")
        return changes

    def _settle_options(self) -> None:
        """A flag comes before the checkpoint's value, and that before the default. The log says which holds."""
        config = self.spec.config
        saved = self.given | ({name: getattr(self.saved.config, name) for name in _LIMITS} if self.saved else {})
        if saved.get("compression_ratio", config.compression_ratio) != config.compression_ratio:
            saved.pop("compression_ratio")  # a flag replaces it, or a new training has a ratio of its own
        settled = saved | self.flags
        if self.saved:
            for name, value in settled.items():
                origin = "saved with the model" if saved.get(name) == value else "given"
                logger.info("%s %s, as %s", flag(name), value, origin)
        self.given = {name: value for name, value in settled.items() if name in self.saved_options}
        for name in _LIMITS:  # by which fairseq filters and truncates the data
            setattr(self.cfg, name, self.flags.get(name, getattr(config, name)))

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
