"""From checkpoints to a model folder."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from tc_fairseq.checkpoints.checkpoint import Checkpoint, options_of
from tc_fairseq.checkpoints.folder import Contents, Settings
from tc_fairseq.errors import UserError
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.spec import COMPRESSION, ModelSpec, Network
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
    coverage: float | None = None,
    moses: bool = False,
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
    spec = newest.spec(vocabularies)
    if ratio is None and compressor:
        ratio = stream_ratio(spec, Settings.read(compressor))
    if ratio is not None:
        spec.config = replace(spec.config, compression_ratio=check_ratio(ratio))
    segmenter = Subwords.read(subwords) if subwords else None
    _check_subwords(spec.source, segmenter)
    _check_compressor(spec, compressor)
    if length_penalty is None:
        length_penalty = SearchOptions.alpha if spec.task == COMPRESSION else SearchOptions.length_penalty

    spoken = [source_lang, target_lang]
    if spec.task == COMPRESSION:  # whose sides are seldom named after its one language
        spoken = [source_lang if len(source_lang) == 2 else "en"] * 2
    network = _average(newest, checkpoints[:-1], spec)
    architecture = newest.options.get("arch") or newest.options.get("_name", "")
    if architecture not in ARCHITECTURES:  # a stock one
        architecture = "etc_compressor" if spec.task == COMPRESSION else "transformer_plain"
    settings = Settings(
        task=spec.task,
        architecture=architecture,
        parameters=sum(parameter.numel() for parameter in network.parameters()),
        subwords=segmenter.filename if segmenter else None,
        ratio=spec.config.compression_ratio,
        beam=SearchOptions(beam=beam).beam,
        length_penalty=length_penalty,
        search={} if coverage is None else {"beta": SearchOptions(beta=coverage).beta},
        moses=spoken if moses else None,
    )
    contents = Contents(settings, spec, network, segmenter)
    contents.write(folder, (source_lang, target_lang), updates=newest.updates, compressor=compressor)


def stream_ratio(translator: ModelSpec, compressor: Settings) -> float:
    """The ratio that training was told its compressions have; if it was not, the compressor's own."""
    ratio = translator.config.compression_ratio
    return compressor.ratio if ratio == ModelConfig.compression_ratio else ratio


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
    marking = vocabulary.marking
    words = [
        s for s in vocabulary.symbols[:2000] if marking.opens(s) and marking.closes(s) and marking.join([s]).isalpha()
    ]
    split = sum(subwords.encode(f". {marking.join([word])}")[-1] != word for word in words)
    if split > len(words) // 10:
        raise UserError(
            f"the subword model splits {split} of the dictionary's {len(words)} commonest words, so it did not make "
            "that dictionary. Give --subwords the model that segmented the training data."
        )


def _check_compressor(spec: ModelSpec, compressor: Path | None) -> None:
    if compressor is None:
        return
    if spec.config.manner != "etc_pipeline":
        raise UserError("only transformer_bef, _bdf and _bbf read compressions as text. Leave out --compressor.")
    if Settings.read(compressor).task != COMPRESSION:
        raise UserError(f"{compressor} is a translator. Give --compressor the model folder of a compressor.")


def _average(newest: Checkpoint, others: Sequence[Path], spec: ModelSpec) -> Network:
    vocabularies = spec.source, spec.target
    network = newest.network(vocabularies)
    if not others:
        return network
    sums = {name: tensor.double() for name, tensor in network.state_dict().items()}
    for path in others:
        other = Checkpoint(path)
        weights, its = other.network(vocabularies).state_dict(), other.spec(vocabularies)
        shapes = {name: tensor.shape for name, tensor in weights.items()} == {n: t.shape for n, t in sums.items()}
        if not shapes or (its.source.symbols, its.target.symbols) != (
            spec.source.symbols,
            spec.target.symbols,
        ):
            raise UserError(f"{path} and {newest.path} are different models. Average checkpoints of one training.")
        for name, tensor in weights.items():
            sums[name] += tensor
    network.load_state_dict({name: total / (len(others) + 1) for name, total in sums.items()})
    return network
