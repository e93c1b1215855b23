"""From checkpoints to a model folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tc_fairseq.checkpoints.averaging import averaged
from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel, options_of
from tc_fairseq.checkpoints.folder import COMPRESSOR_FOLDER, ModelFolder, located
from tc_fairseq.checkpoints.settings import ReaderSettings, Seq2SeqSettings, Settings
from tc_fairseq.errors import UserError
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.readers.config import ARCHITECTURE
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.spec import ModelSpec
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import Vocabulary
from tc_fairseq.text.words import Marking


def export(
    checkpoints: Sequence[Path], *, compressor: Path | None = None, data: Path | None = None, **options: Any
) -> ModelFolder:
    """Average `checkpoints`. `data` has a stock model's dictionaries, and `options` are those of `_seq2seq_folder`."""
    newest = Checkpoint(checkpoints[-1])
    languages, vocabularies = _languages(newest, data), None
    if data is not None:
        source, target = (Vocabulary.read(data / f"dict.{language}.txt") for language in languages)
        vocabularies = source, target
    model = averaged(newest, checkpoints[:-1], vocabularies)

    if not isinstance(model.spec, ReaderSpec):
        folder: ModelFolder = _seq2seq_folder(model, newest, languages, compressor, **options)
    elif data or any(value is not None for value in options.values()):
        raise UserError("a reader takes only --last, --compressor and --tune-on. Leave out the other options.")
    else:
        own = newest.record["compressor"]
        own = newest.path.with_name(own) if own == COMPRESSOR_FOLDER else own
        folder = reader_folder(model, compressor or own, abstains=newest.record["abstains"])
        folder.settings = replace(folder.settings, split_sentences=newest.record.get("split_sentences"))
    return replace(folder, updates=newest.updates)


def reader_folder(
    model: SavedModel[ReaderSpec], compressor: str | Path | None = None, *, abstains: bool = False
) -> ModelFolder:
    config = model.spec.config
    config.check_compressor(compressor)
    name = located(compressor) if compressor and config.reads_compressions else None
    bundled = Path(name) if name and name not in BASELINES else None
    settings = ReaderSettings(
        task=model.spec.task,
        architecture=ARCHITECTURE,
        ratio=0.0 if config.manner == "none" else config.compression_ratio,
        encoder=config.encoder,
        manner=config.manner,
        compressor=COMPRESSOR_FOLDER if bundled else name,
        null_threshold=0.0 if abstains else None,
    )
    facts = {"compressor": settings.compressor, "abstains": abstains}
    return ModelFolder(settings, model, compressor=bundled, facts=facts)


def _seq2seq_folder(
    model: SavedModel,
    newest: Checkpoint,
    languages: list[str],
    compressor: Path | None,
    *,
    subwords: Path | None = None,
    ratio: float | None = None,
    beam: int | None = None,
    length_penalty: float | None = None,
    coverage: float | None = None,
    moses: bool | None = None,
) -> ModelFolder:
    spec, segmenter = model.spec, Subwords.read(subwords) if subwords else None
    if spec.origin and (segmenter is None or segmenter.model == spec.origin.source_subwords):
        segmenter = Subwords(spec.origin.source_subwords)
    else:
        _check_subwords(spec.source, segmenter)
    if spec.origin:
        beam = beam or spec.origin.beam
        length_penalty = spec.origin.length_penalty if length_penalty is None else length_penalty
    if compressor:
        if not spec.config.manner_class.reads_compressions:
            raise UserError("only transformer_bef, _bdf and _bbf read compressions as text. Leave out --compressor.")
        ratio = stream_ratio(spec, Settings.read(Path(located(compressor)))) if ratio is None else ratio
    if ratio is not None:
        spec.config = replace(spec.config, compression_ratio=ratio)
    if length_penalty is None:
        length_penalty = SearchOptions.alpha if spec.is_compressor else SearchOptions.length_penalty

    spoken = languages
    if spec.is_compressor:  # whose sides are seldom named after its one language
        spoken = [languages[0] if len(languages[0]) == 2 else "en"] * 2
    architecture = newest.options.get("arch") or newest.options.get("_name", "")
    if architecture not in ARCHITECTURES:  # a stock one
        architecture = "etc_compressor" if spec.is_compressor else "transformer_plain"
    settings = Seq2SeqSettings(
        task=spec.task,
        architecture=architecture,
        subwords=segmenter.filename if segmenter else None,
        ratio=spec.config.compression_ratio,
        beam=SearchOptions(beam=beam or SearchOptions.beam).beam,
        length_penalty=length_penalty,
        search={} if coverage is None else {"beta": SearchOptions(beta=coverage).beta},
        moses=spoken if moses else None,
    )
    if spec.origin:
        settings = replace(settings, search=spec.origin.search | settings.search, split_sentences=True)
    return ModelFolder(settings, model, segmenter, compressor, {"languages": languages})


def stream_ratio(translator: ModelSpec, compressor: Settings) -> float:
    """The ratio that training was told its compressions have; if it was not, the compressor's own."""
    ratio = translator.config.compression_ratio
    return compressor.ratio if ratio == ModelConfig.compression_ratio else ratio


def _languages(checkpoint: Checkpoint, data: Path | None) -> list[str]:
    """From our own record; for a stock checkpoint, from its options or else from the names of its data."""
    task = options_of(checkpoint.state.get("args") or checkpoint.state["cfg"]["task"])
    candidates = [
        checkpoint.record.get("languages", [None]),
        [task.get("source_lang"), task.get("target_lang")],
        *(path.name.split(".")[1].split("-") for path in (sorted(data.glob("*.*-*.*")) if data else [])),
    ]
    source, target = next(filter(all, candidates), ("source", "target"))
    return [str(source), str(target)]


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
