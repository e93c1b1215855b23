"""From checkpoints to a model folder."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import torch

from tc_fairseq.backbone.architectures import ARCHITECTURES
from tc_fairseq.backbone.blueprint import COMPRESSION, Blueprint, Network
from tc_fairseq.backbone.config import ModelConfig
from tc_fairseq.errors import UserError
from tc_fairseq.hub.checkpoint import WEIGHTS_FILE, Checkpoint, options_of, portable_checkpoint
from tc_fairseq.hub.folder import COMPRESSOR_FOLDER, SETTINGS_FILE, Settings
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.length import check_ratio
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import Vocabulary
from tc_fairseq.text.words import Marking


def export(
    checkpoints: Sequence[Path],
    folder: Path,
    *,
    subwords: Path | None = None,
    compressor: Path | None = None,
    data: Path | None = None,
    ratio: float | None = None,
    beam: int = SearchOptions.beam,
    length_penalty: float | None = None,
) -> None:
    """Average `checkpoints` into a model folder, which appears whole or not at all."""
    newest = Checkpoint(checkpoints[-1])
    source_lang, target_lang = _languages(newest, data)
    vocabularies = None
    if data is not None:
        vocabularies = (
            Vocabulary.read(data / f"dict.{source_lang}.txt"),
            Vocabulary.read(data / f"dict.{target_lang}.txt"),
        )
    blueprint = newest.blueprint(vocabularies)
    if ratio is None and compressor and blueprint.config.compression_ratio == ModelConfig.compression_ratio:
        ratio = Settings.read(compressor).ratio  # training was not told the ratio of its stream
    if ratio is not None:
        blueprint.config = replace(blueprint.config, compression_ratio=check_ratio(ratio))
    segmenter = Subwords.read(subwords) if subwords else None
    _check_subwords(blueprint.source, segmenter)
    _check_compressor(blueprint, compressor)
    if length_penalty is None:
        length_penalty = SearchOptions.alpha if blueprint.task == COMPRESSION else SearchOptions.length_penalty

    with _replacing(folder) as draft:
        network = _average(newest, checkpoints[:-1], blueprint)
        architecture = newest.options.get("arch") or newest.options.get("_name", "")
        if architecture not in ARCHITECTURES:  # a stock one
            architecture = "etc_compressor" if blueprint.task == COMPRESSION else "transformer_plain"
        options = {"arch": architecture, "source_lang": source_lang, "target_lang": target_lang}
        if segmenter:
            options |= segmenter.fairseq_options()
        torch.save(portable_checkpoint(blueprint, network, options, updates=newest.updates), draft / WEIGHTS_FILE)
        blueprint.source.write(draft / f"dict.{source_lang}.txt")
        blueprint.target.write(draft / f"dict.{target_lang}.txt")
        if segmenter:
            (draft / segmenter.filename).write_bytes(segmenter.model)
        if compressor:
            shutil.copytree(compressor, draft / COMPRESSOR_FOLDER)
        Settings(
            task=blueprint.task,
            architecture=architecture,
            parameters=sum(parameter.numel() for parameter in network.parameters()),
            subwords=segmenter.filename if segmenter else None,
            ratio=blueprint.config.compression_ratio,
            beam=SearchOptions(beam=beam).beam,
            length_penalty=length_penalty,
        ).write(draft)


def last_checkpoints(save_dir: Path, count: int) -> list[Path]:
    """The newest checkpoints of a training, by update if it saved by update, and else by epoch."""
    for pattern in (r"checkpoint_\d+_(\d+)\.pt", r"checkpoint(\d+)\.pt"):
        numbered = sorted((int(m[1]), path) for path in save_dir.iterdir() if (m := re.fullmatch(pattern, path.name)))
        if numbered:
            break
    found = [path for _, path in numbered]
    last = save_dir / "checkpoint_last.pt"
    # fairseq numbers no checkpoint where a training stops between two saves.
    if last.exists() and (not found or Checkpoint(last).updates > Checkpoint(found[-1]).updates):
        found.append(last)
    if not found:
        raise UserError(f"{save_dir} holds no checkpoint. Name the --save-dir of a training.")
    return found[-count:]


def _languages(checkpoint: Checkpoint, data: Path | None) -> tuple[str, str]:
    """From our own record; for a stock checkpoint, from its options or else from the names of its data."""
    task = options_of(checkpoint.state.get("args") or checkpoint.state["cfg"]["task"])
    candidates = [
        (checkpoint.state.get("task_state") or {}).get("languages", [None]),
        [task.get("source_lang"), task.get("target_lang")],
        *(path.name.split(".")[1].split("-") for path in (sorted(data.glob("*.*-*.*")) if data else [])),
    ]
    source, target = next(filter(all, candidates), ("source", "target"))
    return str(source), str(target)


def _check_subwords(vocabulary: Vocabulary, subwords: Subwords | None) -> None:
    if vocabulary.marking is not Marking.NONE and (subwords is None or subwords.marking is not vocabulary.marking):
        raise UserError(
            f"the model reads {vocabulary.marking.value} pieces. Name the model that made them: --subwords."
        )
    if subwords is None:
        return
    # A subword model leaves whole the frequent words of a dictionary that it made.
    frequent = [symbol for symbol in vocabulary.symbols[:2000] if symbol.strip("▁").isalpha()]
    words = [symbol for symbol in frequent if symbol.startswith("▁") or vocabulary.marking is not Marking.SENTENCEPIECE]
    split = sum(subwords.encode(word.lstrip("▁")) != [word] for word in words)
    if split > len(words) // 10:
        raise UserError(
            f"the subword model splits {split} of the dictionary's {len(words)} commonest words, so it did not make "
            "that dictionary. Give --subwords the model that segmented the training data."
        )


def _check_compressor(blueprint: Blueprint, compressor: Path | None) -> None:
    if compressor is None:
        return
    if blueprint.config.manner != "etc_pipeline":
        raise UserError("only transformer_bef, _bdf and _bbf read compressions as text. Leave out --compressor.")
    if Settings.read(compressor).task != COMPRESSION:
        raise UserError(f"{compressor} is a translator. Give --compressor the model folder of a compressor.")


def _average(newest: Checkpoint, others: Sequence[Path], blueprint: Blueprint) -> Network:
    vocabularies = blueprint.source, blueprint.target
    network = newest.network(vocabularies)
    sums = {name: tensor.double() for name, tensor in network.state_dict().items()}
    for path in others:
        other = Checkpoint(path)
        weights, its = other.network(vocabularies).state_dict(), other.blueprint(vocabularies)
        shapes = {name: tensor.shape for name, tensor in weights.items()} == {n: t.shape for n, t in sums.items()}
        if not shapes or (its.source.symbols, its.target.symbols) != (
            blueprint.source.symbols,
            blueprint.target.symbols,
        ):
            raise UserError(f"{path} and {newest.path} are different models. Average checkpoints of one training.")
        for name, tensor in weights.items():
            sums[name] += tensor
    network.load_state_dict({name: total / (len(others) + 1) for name, total in sums.items()})
    return network


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """Yield an empty folder that then takes the place of `folder`, which may be absent, empty, or an earlier export."""
    folder = folder.resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        try:
            settings = Settings.read(folder)
            ours = {WEIGHTS_FILE, SETTINGS_FILE, COMPRESSOR_FOLDER, settings.subwords}
            replaceable = all(path.name in ours or path.match("dict.*.txt") for path in folder.iterdir())
        except UserError:
            replaceable = False
        if not replaceable:
            raise UserError(f"{folder} holds more than an exported model, and would be replaced. Name a new folder.")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
        draft, earlier = Path(scratch, "new"), Path(scratch, "old")
        draft.mkdir()
        yield draft
        try:
            if folder.exists():
                folder.rename(earlier)
            draft.rename(folder)
        finally:
            if earlier.exists() and not folder.exists():
                earlier.rename(folder)
