"""What all our tasks share: making a model that fits its options and its checkpoints."""

import logging
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any, ClassVar

from fairseq.optim import AMPOptimizer
from fairseq.tasks import FairseqTask

from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel, options_of, record_of
from tc_fairseq.checkpoints.warm_start import file_to_restore, warm_start
from tc_fairseq.data.workers import KeptWorkers
from tc_fairseq.errors import UserError
from tc_fairseq.models.flags import note_given_flags
from tc_fairseq.models.model import NetworkModel
from tc_fairseq.networks.config import flag
from tc_fairseq.networks.spec import ModelSpec
from tc_fairseq.nn.precision import check_precision
from tc_fairseq.tasks.saving import copy_checkpoints_atomically
from tc_fairseq.text.noise import Noise

logger = logging.getLogger(__name__)

# Options that may change when a training goes on from a checkpoint.
_FREE = ("dropout", "fusion_warmup_updates", "max_source_positions", "max_target_positions")


class NetworkTask(FairseqTask):
    name: ClassVar[str]
    model_class: ClassVar[type[NetworkModel]]
    spec: Any  # of the model built last
    model: Any
    learning = teaches_compression = False  # known once there is a criterion

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        super().add_args(parser)
        note_given_flags(parser)

    @property
    def command(self) -> Any:
        """The configuration of the whole command, of which fairseq hands a task only its own part."""
        return getattr(self.cfg, "_parent", None)

    def refuse_flags(self, *names: str, because: str) -> None:
        if given := [flag(name) for name in names if name in self.cfg.given_flags.split()]:
            raise UserError(f"{because}. Leave out {' and '.join(given)}.")

    def new_spec(self, options: dict[str, Any], restored: Checkpoint | None) -> ModelSpec:
        """The spec that the options ask for. fairseq is about to load the weights of `restored`."""
        raise NotImplementedError

    def donor(self) -> SavedModel | None:
        """What a new model takes its first weights from. A resumed or a finished one needs no such file."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """What checkpoints record besides the spec."""
        raise NotImplementedError

    def state_dict(self) -> dict[str, Any]:
        return record_of(self.spec, **self.facts())

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> NetworkModel:
        check_precision(self.cfg.precision)
        if not from_checkpoint and self.cfg.precision in ("float16", "int8"):
            raise UserError(f"--precision {self.cfg.precision} is for decoding. Train with auto, or with --fp16.")
        options = options_of(cfg)
        if self.cfg.compression_ratio is not None:
            options["compression_ratio"] = self.cfg.compression_ratio
        path = None if from_checkpoint else file_to_restore(self.cfg)
        restored = Checkpoint(path) if path else None
        if not from_checkpoint and self.command is not None:
            self.command.task.given_flags = ""  # saved, they would pass for those of a later command
            # Sent from rank 0, a checkpoint would have to be unpickled without `weights_only`.
            self.command.checkpoint.load_checkpoint_on_all_dp_ranks = True
        self.spec = self.new_spec(options, restored)
        if restored and restored.spec:  # fairseq will load its weights, but not ask whether they fit
            self._require_same(restored)

        self.model = self.model_class(self.spec, self.cfg.precision)
        if not from_checkpoint and not restored:
            self.initialise()
        return self.model

    def initialise(self) -> None:
        if donor := self.donor():
            name = f"--warm-start {self.cfg.warm_start}" if self.cfg.warm_start else "the pretrained encoder"
            logger.info("took %d tensors from %s", warm_start(self.model.network, self.spec, donor, name), name)

    def _require_same(self, restored: Checkpoint) -> None:
        """A run that resumes itself must also keep its ratio, which would otherwise fall back to the default."""
        free = (
            _FREE
            if restored.path.parent == Path(self.cfg.save_dir)
            else (*_FREE, "ratio", "joint_training", "freeze_pretrained")
        )
        before, now = ({"task": spec.task, **asdict(spec.config)} for spec in (restored.spec, self.spec))
        changes = [f"{flag(k)} {value}" for k, value in before.items() if not k.endswith(free) and value != now.get(k)]
        if changes:
            raise UserError(
                f"{restored.path} was trained with {', '.join(changes)}. Give the same --arch and options to continue "
                "it, or start another model from it with --warm-start and a new --save-dir."
            )

    def build_criterion(self, cfg: Any, *args: Any, **kwargs: Any) -> Any:
        criterion = super().build_criterion(cfg, *args, **kwargs)
        self.learning, self.teaches_compression = True, getattr(criterion, "teaches_compression", False)
        if self.teaches_compression:
            self.model.network.encoder.manner.enable_losses()
        return criterion

    def begin_epoch(self, epoch: int, model: NetworkModel) -> None:
        copy_checkpoints_atomically()

    def optimizer_step(self, optimizer: Any, model: NetworkModel, update_num: int) -> None:
        if not isinstance(optimizer, AMPOptimizer):
            optimizer.step()
            return
        # --amp unscales the gradients of torch's optimiser. Its own step names fairseq's, and so unscales them again.
        optimizer.scaler.step(optimizer.optimizer)
        optimizer.scaler.update()

    def noise(self, *, paragraphs: bool) -> Noise:
        cfg = self.cfg
        ratio = self.spec.config.compression_ratio if cfg.noise_ratio is None else cfg.noise_ratio
        return Noise(ratio, cfg.noise_donors, cfg.noise_shuffle, cfg.noise_dropout, paragraphs, cfg.noise)

    def get_batch_iterator(self, dataset: Any, **options: Any) -> Any:
        batches = super().get_batch_iterator(dataset, **options)
        # A worker's copy of a data set would go on with its first epoch's noise, or its first folder.
        changes = getattr(dataset, "compression_pairs", None) is not None or options.get("disable_iterator_cache")
        if changes or not self.learning:
            batches.persistent_workers = False  # idle, they would linger
            return batches
        kept = self.dataset_to_epoch_iter[dataset] = KeptWorkers(batches, self.dataset_to_epoch_iter.get(dataset))
        return kept
