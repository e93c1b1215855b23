"""From checkpoints, or from a Hugging Face model with a span head, to a reader's model folder."""

import shutil
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tc_fairseq.checkpoints.checkpoint import PREFIX, WEIGHTS_FILE, save_checkpoint
from tc_fairseq.checkpoints.folder import COMPRESSOR_FOLDER, SETTINGS_FILE
from tc_fairseq.checkpoints.reader_checkpoint import SavedReader, new_reader, reader_state
from tc_fairseq.checkpoints.reader_folder import ReaderSettings, holds_reader
from tc_fairseq.errors import UserError
from tc_fairseq.files.output import replacing_folder
from tc_fairseq.inference.compressions import located
from tc_fairseq.inference.reader import Reader
from tc_fairseq.networks.readers.config import ARCHITECTURE, SPAN_READING
from tc_fairseq.networks.readers.network import ReaderNetwork, ReaderSpec
from tc_fairseq.text.baselines import BASELINES


def export_reader(
    checkpoints: Sequence[Path], folder: Path, *, compressor: str | Path | None = None, tune_on: Path | None = None
) -> None:
    """Average `checkpoints` into a folder. It gets the compressor of their training, unless another is given."""
    newest = SavedReader(checkpoints[-1])
    for path in checkpoints[:-1]:
        other = SavedReader(path)
        if other.spec != newest.spec:
            raise UserError(f"{path} and {checkpoints[-1]} are different models. Average checkpoints of one training.")
        newest.weights = {name: total.double() + other.weights[name] for name, total in newest.weights.items()}
    newest.weights = {name: total / len(checkpoints) for name, total in newest.weights.items()}

    own = checkpoints[-1] / COMPRESSOR_FOLDER if newest.compressor == COMPRESSOR_FOLDER else newest.compressor
    _write(folder, newest.spec, newest.network(), compressor or own, abstains=newest.abstains, tune_on=tune_on)


def import_reader(
    encoder: str, folder: Path, *, compressor: str | None = None, tune_on: Path | None = None, **options: Any
) -> None:
    """A model that transformers has trained to answer questions. `options` are those of `ReaderConfig`."""
    spec, network = new_reader(SPAN_READING, {"encoder": encoder, **options})
    if spec.config.text_order != "question_first":
        raise UserError(f"{encoder} has no span head. Train one: fairseq-train --arch {ARCHITECTURE} --encoder ...")
    _write(folder, spec, network, compressor, abstains=False, tune_on=tune_on)


def _write(
    folder: Path,
    spec: ReaderSpec,
    network: ReaderNetwork,
    compressor: str | Path | None,
    *,
    abstains: bool,
    tune_on: Path | None,
) -> None:
    config = spec.config
    config.check_compressor(compressor)
    source = located(compressor) if compressor and config.reads_compressions else None
    inside = source and (source if source in BASELINES else COMPRESSOR_FOLDER)
    with replacing_folder(folder, _is_export) as draft:
        state = reader_state(spec, compressor=inside, abstains=abstains)
        model = network.state_dict(prefix=PREFIX)
        save_checkpoint(
            {"args": Namespace(arch=ARCHITECTURE), "model": model, "task_state": state}, draft / WEIGHTS_FILE
        )
        if source and inside == COMPRESSOR_FOLDER:
            shutil.copytree(source, draft / COMPRESSOR_FOLDER)
        settings = ReaderSettings(
            task=spec.task,
            architecture=ARCHITECTURE,
            parameters=sum(parameter.numel() for parameter in network.parameters()),
            ratio=0.0 if config.manner == "none" else config.compression_ratio,
            encoder=config.encoder,
            manner=config.manner,
            compressor=inside,
            null_threshold=0.0 if abstains else None,
        )
        settings.write(draft)
        if tune_on:
            replace(settings, null_threshold=Reader(draft).best_threshold(tune_on)).write(draft)


def _is_export(folder: Path) -> bool:
    ours = {WEIGHTS_FILE, SETTINGS_FILE, COMPRESSOR_FOLDER}
    return holds_reader(folder) and all(path.name in ours for path in folder.iterdir())
