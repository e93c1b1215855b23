"""From checkpoints to a model folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tc_fairseq.checkpoints.averaging import averaged
from tc_fairseq.checkpoints.checkpoint import Checkpoint, SavedModel
from tc_fairseq.checkpoints.folder import ModelFolder, located
from tc_fairseq.checkpoints.integrity import check_subwords
from tc_fairseq.checkpoints.settings import COMPRESSOR_FOLDER, ReaderSettings, Seq2SeqSettings, Settings
from tc_fairseq.errors import UserError
from tc_fairseq.networks.architectures import ARCHITECTURES
from tc_fairseq.networks.config import ModelConfig, flag
from tc_fairseq.networks.readers.config import ARCHITECTURE
from tc_fairseq.networks.readers.spec import ReaderSpec
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.baselines import BASELINES
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import Vocabulary

PARAGRAPH_SHARE = 0.1  # a model that saw several sentences in this share of its lines has learnt to read such lines

# export's options that training also has, under its names for them.
_TRAINING_NAMES = {"ratio": "compression_ratio", "lenpen": "length_alpha", "coverage": "coverage_beta"}

SCORER_THRESHOLD = 0.4  # F1 is highest at a threshold of half that F1, and a good scorer's is above 0.8


def export(checkpoints: Sequence[Path], *, no_ema: bool = False, **options: Any) -> ModelFolder:
    """Average `checkpoints`. `options` are those of `tc-fairseq export`, and are None unless they were given."""
    given = {name: value for name, value in options.items() if value is not None}
    newest, data = Checkpoint(checkpoints[-1]), given.pop("data", None)
    if data and newest.spec:
        raise UserError(f"{newest.path} holds its own dictionaries. Leave out --data, which is for stock checkpoints.")
    if no_ema and not newest.moving_average:
        raise UserError(f"{newest.path} was trained without --store-ema. Leave out --no-ema.")
    languages, vocabularies = _languages(newest, data), None
    if data is not None:
        source, target = (Vocabulary.read(data / f"dict.{language}.txt") for language in languages)
        vocabularies = source, target
    model = averaged(newest, checkpoints[:-1], vocabularies, ema=not no_ema)

    if not isinstance(model.spec, ReaderSpec):
        folder: ModelFolder = _seq2seq_folder(model, newest, languages, given)
    elif given.keys() - {"compressor"}:
        raise UserError("a reader takes only --last, --compressor and --tune-on. Leave out the other options.")
    else:
        folder = reader_folder(
            model,
            given.get("compressor") or newest.bundled_compressor or newest.record["compressor"],
            abstains=newest.record["abstains"],
            split_sentences=newest.record.get("split_sentences"),
        )
    if newest.moving_average and not no_ema:
        folder.notes.append("the weights are the moving average of --store-ema")
    return replace(folder, updates=newest.updates)


def reader_folder(
    model: SavedModel[ReaderSpec],
    compressor: str | Path | None = None,
    *,
    abstains: bool = False,
    split_sentences: bool | None = None,
) -> ModelFolder:
    config = model.spec.config
    config.check_compressor(compressor)
    name = located(compressor) if compressor and config.reads_compressions else None
    bundled = Path(name) if name and name not in BASELINES else None
    settings = ReaderSettings(
        task=model.spec.task,
        architecture=ARCHITECTURE,
        ratio=0.0 if config.manner == "none" else config.compression_ratio,
        split_sentences=split_sentences,
        encoder=config.encoder,
        manner=config.manner,
        compressor=COMPRESSOR_FOLDER if bundled else name,
        null_threshold=0.0 if abstains else None,
    )
    if config.only_scores:
        settings = replace(settings, keep_above=SCORER_THRESHOLD)
    facts = {"compressor": settings.compressor, "abstains": abstains, "split_sentences": split_sentences}
    return ModelFolder(settings, model, compressor=bundled, facts=facts)


def _seq2seq_folder(
    model: SavedModel[Seq2SeqSpec], newest: Checkpoint, languages: list[str], given: dict[str, Any]
) -> ModelFolder:
    """An option has the value that is `given`, or else the checkpoint's. A model folder keeps all that it has."""
    spec, saved = model.spec, newest.given
    settings = newest.settings if isinstance(newest.settings, Seq2SeqSettings) else _new_settings(spec, newest)
    _refuse_useless(spec, settings, given)
    chosen = {ours: saved[theirs] for ours, theirs in _TRAINING_NAMES.items() if theirs in saved} | given
    notes = [
        f"{flag(name)} {chosen[name]:g}, as {'given' if name in given else 'saved with the model'}"
        for name in _TRAINING_NAMES
        if name in chosen
    ]

    own_subwords = newest.path.with_name(settings.subwords) if settings.subwords else None
    subwords = _subwords(spec, given.get("subwords", own_subwords))
    if compressor := given.get("compressor") or newest.bundled_compressor:
        own_ratio = Settings.read(Path(located(compressor))).ratio
        if "ratio" not in chosen:
            chosen["ratio"] = own_ratio
            notes.append(f"--ratio {own_ratio:g}, the compressor's own")

    spoken = languages
    if spec.is_compressor:  # whose sides are seldom named after its one language
        spoken = [languages[0] if len(languages[0]) == 2 else "en"] * 2
    settings = replace(
        settings,
        format=Settings.format,
        subwords=subwords.filename if subwords else None,
        ratio=chosen.get("ratio", settings.ratio),
        beam=chosen.get("beam", settings.beam),
        length_penalty=chosen.get("lenpen", settings.length_penalty),
        search=settings.search | ({"beta": chosen["coverage"]} if "coverage" in chosen else {}),
        moses=spoken if "moses" in given else settings.moses,
        normalise="normalise" in given or settings.normalise,
        kept_words=saved.get("kept_words", False),
    )
    spec.config = replace(spec.config, compression_ratio=settings.ratio)
    facts = {"languages": languages, "given": {"compression_ratio": settings.ratio} if "ratio" in chosen else {}}
    return ModelFolder(settings, model, subwords, compressor, facts, notes=notes)


def _new_settings(spec: Seq2SeqSpec, checkpoint: Checkpoint) -> Seq2SeqSettings:
    architecture = checkpoint.options.get("arch") or checkpoint.options.get("_name", "")
    if architecture not in ARCHITECTURES:  # a stock one
        architecture = "etc_compressor" if spec.is_compressor else "transformer_plain"
    settings = Seq2SeqSettings(
        task=spec.task,
        architecture=architecture,
        subwords=None,
        ratio=spec.config.compression_ratio,
        split_sentences=reads_single_sentences(spec.config, checkpoint.record.get("several_sentences")),
        beam=SearchOptions.beam,
        length_penalty=SearchOptions.alpha if spec.is_compressor else SearchOptions.length_penalty,
    )
    if origin := spec.origin:
        return replace(settings, beam=origin.beam, length_penalty=origin.length_penalty, search=origin.search)
    return settings


def _subwords(spec: Seq2SeqSpec, path: Path | None) -> Subwords | None:
    subwords = Subwords.read(path) if path else None
    if spec.origin and (subwords is None or subwords.model == spec.origin.source_subwords):
        return Subwords(spec.origin.source_subwords)
    cure = "Give --subwords the model that segmented the training data."
    check_subwords(spec.source, subwords, name=str(path) if path else None, cure=cure)
    return subwords


def _refuse_useless(spec: Seq2SeqSpec, settings: Seq2SeqSettings, given: dict[str, Any]) -> None:
    manner = spec.config.manner_class
    searches = not (spec.is_compressor and manner.selects_words)
    is_etc = spec.is_compressor and searches and not settings.search.get("as_translation")
    uses = {
        "compressor": (manner.reads_compressions, "only transformer_bef, _bdf and _bbf read compressions as text"),
        "ratio": (spec.is_compressor or spec.config.manner != "none", "a plain translator has no compression"),
        "beam": (searches, "an itc_compressor has no search"),
        "lenpen": (searches, "an itc_compressor has no search"),
        "coverage": (is_etc, "only a trained etc_compressor has a coverage penalty"),
        "normalise": ("moses" in given or settings.moses, "only a model with --moses normalises its input"),
    }
    for name, (applies, reason) in uses.items():
        if name in given and not applies:
            raise UserError(f"{reason}. Leave out {flag(name)}.")


def reads_single_sentences(config: ModelConfig, share: float | None) -> bool | None:
    """`share` of the model's training lines held several sentences. None where that is not known."""
    if config.paragraphs:
        return False
    return None if share is None else share < PARAGRAPH_SHARE


def _languages(checkpoint: Checkpoint, data: Path | None) -> list[str]:
    """From our own record; for a stock checkpoint, from its options or else from the names of its data."""
    candidates = [
        checkpoint.record.get("languages", [None]),
        [checkpoint.task_options.get("source_lang"), checkpoint.task_options.get("target_lang")],
        *(path.name.split(".")[1].split("-") for path in (sorted(data.glob("*.*-*.*")) if data else [])),
    ]
    source, target = next(filter(all, candidates), ("source", "target"))
    return [str(source), str(target)]
