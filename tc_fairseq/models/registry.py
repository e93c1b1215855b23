"""The architectures and their flags, as fairseq knows them."""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import asdict, field, fields, make_dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any, cast

from fairseq.criterions import CRITERION_DATACLASS_REGISTRY, CRITERION_REGISTRY
from fairseq.dataclass import FairseqDataclass
from fairseq.dataclass.utils import gen_parser_from_dataclass
from fairseq.models import register_model, register_model_architecture
from fairseq.tasks import TASK_DATACLASS_REGISTRY

from tc_fairseq.checkpoints.warm_start import inherited_options
from tc_fairseq.errors import UserError
from tc_fairseq.models.flags import note_given_flags, refuse_stock_flags
from tc_fairseq.models.model import NetworkModel, ReaderModel, Seq2SeqModel
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig, flag
from tc_fairseq.networks.readers.config import ARCHITECTURE, TASKS, ReaderConfig
from tc_fairseq.networks.spec import COMPRESSION, CRITERION, TRANSLATION


def _options(name: str, config: type) -> type:
    """None stands for "as the architecture says"."""
    flags = [(f.name, cast(type, f.type) | None, field(default=None, metadata=f.metadata)) for f in fields(config)]
    options = make_dataclass(name, flags, bases=(FairseqDataclass,))
    options.__module__ = __name__  # so that spawned ranks can unpickle their configuration
    return options


ModelOptions, ReaderOptions = _options("ModelOptions", ModelConfig), _options("ReaderOptions", ReaderConfig)


class _RegisteredModel(Seq2SeqModel):
    task: str

    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        """Imply the task and the criterion.

        fairseq has already chosen its defaults for both, and will add only their flags, so ours are added here.
        """
        super().add_args(parser)
        parser.set_defaults(task=cls.task, criterion=CRITERION)
        CRITERION_REGISTRY[CRITERION].add_args(parser)
        flags_only = SimpleNamespace(
            add_argument=lambda *names, **how: names != ("data",) and parser.add_argument(*names, **how)
        )
        gen_parser_from_dataclass(flags_only, TASK_DATACLASS_REGISTRY[cls.task]())
        refuse_stock_flags(parser)
        note_given_flags(parser)

    @classmethod
    def build_model(cls, args: Any, task: object) -> NetworkModel:
        """Our tasks build their models themselves, so this is reached from other tasks only."""
        raise UserError(f"this is a model of the task {cls.task}. Add --task {cls.task}.")


@register_model("tc_compressor", dataclass=ModelOptions)
class CompressorModel(_RegisteredModel):
    task = COMPRESSION


@register_model("tc_translator", dataclass=ModelOptions)
class TranslatorModel(_RegisteredModel):
    task = TRANSLATION


@register_model("tc_reader", dataclass=ReaderOptions)
class RegisteredReader(ReaderModel):
    @classmethod
    def add_args(cls, parser: ArgumentParser) -> None:
        """Imply the criterion. A reader serves several tasks, so the user names one."""
        super().add_args(parser)
        parser.set_defaults(criterion=CRITERION)
        CRITERION_REGISTRY[CRITERION].add_args(parser)


def fill_in(name: str, args: Any, inherited: Mapping[str, Any] = frozendict()) -> None:
    """Give every option that the user left out the value that the architecture has for it, or else the donor."""
    settings = {**asdict(ModelConfig()), **inherited, **ARCHITECTURES[name][1]}
    for width in ("embed_dim", "ffn_embed_dim"):  # as in stock, the decoder follows the encoder
        if not inherited or f"decoder_{width}" in ARCHITECTURES[name][1]:
            settings[f"decoder_{width}"] = getattr(args, f"encoder_{width}", None) or settings[f"decoder_{width}"]
    del settings["compression_ratio"]  # which the manner knows
    for key, value in settings.items():
        if getattr(args, key, None) is None:
            setattr(args, key, value)


def _refuse_bf16(args: Any) -> None:
    if getattr(args, "bf16", False):
        raise UserError("fairseq's --bf16 is for TPUs. Use --precision bfloat16, the default where hardware has it.")


@register_model_architecture("tc_reader", ARCHITECTURE)
def _prepare_reader(args: Any) -> None:
    _refuse_bf16(args)
    if args.task not in TASKS:
        raise UserError(f"--arch {ARCHITECTURE} needs a --task: {', '.join(TASKS)}.")
    if getattr(args, "total_num_update", 0) is None:  # polynomial_decay's own default fails on a command line
        args.total_num_update = args.max_update


def _leave_flags_to(criterion: str, args: Any) -> None:
    """Our criterion's flags are always there. Another must have those that were given, and sets its own defaults."""
    ours, theirs = (
        {each.name for each in fields(CRITERION_DATACLASS_REGISTRY.get(name, FairseqDataclass))}
        for name in (CRITERION, criterion)
    )
    flags = sorted(name for name in ours - {"_name", "sentence_avg"} if hasattr(args, name))
    if ignored := [flag(name) for name in flags if name not in theirs and getattr(args, name) is not None]:
        raise UserError(f"--criterion {criterion} has no {' or '.join(ignored)}. Use {CRITERION}.")
    for name in flags:
        if getattr(args, name) is None:
            delattr(args, name)


def _prepare(name: str, args: Any) -> None:
    """fairseq calls this with all of a command's flags, among them those that neither task nor model gets to see."""
    _refuse_bf16(args)
    if getattr(args, "criterion", CRITERION) != CRITERION:
        _leave_flags_to(args.criterion, args)
    fill_in(name, args, inherited_options(args) if hasattr(args, "warm_start") else {})


for _name, (_task, _) in ARCHITECTURES.items():
    register_model_architecture("tc_compressor" if _task == COMPRESSION else "tc_translator", _name)(
        partial(_prepare, _name)
    )
