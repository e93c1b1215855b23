"""Refuse a checkpoint or a model folder that is damaged, incomplete, or put together from several models."""

import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tc_fairseq.checkpoints.hashes import HASHES_FILE, files_of, read_hashes
from tc_fairseq.checkpoints.settings import SETTINGS_FILE, Seq2SeqSettings, Settings
from tc_fairseq.errors import UserError
from tc_fairseq.files.shards import digest
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import Vocabulary
from tc_fairseq.text.words import Marking

FIRST_HASHED_FORMAT = 4
COMMON_WORDS = 2000
_CURE = "Copy or export the model again."


def check_checkpoint(path: Path) -> None:
    """torch writes a zip archive with a CRC for each member, but reads it without looking at them."""
    _check_present(path)
    if not is_zip(path):
        return
    try:
        with zipfile.ZipFile(path) as archive:
            is_whole = archive.testzip() is None and all(map(_is_plain_member, archive.infolist()))
    except zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError:
        is_whole = False
    if not is_whole:
        raise UserError(f"{path} is damaged: it fails its own checksums. Copy it again, or name another checkpoint.")


def check_files(weights: Path, settings: Settings) -> None:
    """What can be checked of a model folder before its `weights` are loaded."""
    folder = weights.parent
    needed = [weights.name, *filter(None, [getattr(settings, "subwords", None)])]
    if not _has_hashes(folder, settings):
        for name in (*needed, *files_of(folder)):
            _check_present(folder / name)
        check_checkpoint(weights)
        return

    _check_present(folder / HASHES_FILE)
    hashes = read_hashes(folder)
    for name in needed:
        if name not in hashes:
            raise UserError(f"{folder / HASHES_FILE} does not list {name}, which {SETTINGS_FILE} needs. {_CURE}")
    for name, expected in hashes.items():
        _check_present(folder / name)
        if digest(folder / name) != expected:
            raise UserError(f"{folder / name} is damaged, or is another model's: see {HASHES_FILE}. {_CURE}")


def check_contents(folder: Path, settings: Settings, spec: Any, languages: Sequence[str]) -> None:
    """The settings must fit the checkpoint's `spec`. Where there are no hashes, so must dictionaries and subwords."""
    if settings.task != spec.task:
        raise UserError(f"{folder / SETTINGS_FILE}: task must be {spec.task}, as in its model. Correct that file.")
    if not isinstance(settings, Seq2SeqSettings):
        return
    if settings.subwords is None:
        check_subwords(spec.source, None, name=None, cure=f"Correct subwords in {folder / SETTINGS_FILE}.")
    if _has_hashes(folder, settings):
        return
    for language, vocabulary in dict(zip(languages, (spec.source, spec.target), strict=False)).items():
        _check_present(path := folder / f"dict.{language}.txt")
        try:
            found = Vocabulary.read(path)
        except UnicodeDecodeError:
            raise UserError(f"{path} is damaged: it is not UTF-8. {_CURE}") from None
        found.require(vocabulary.symbols, mine=str(path), theirs="the model", cure=_CURE)
    if settings.subwords:
        path = folder / settings.subwords
        check_subwords(spec.source, Subwords.read(path), name=str(path), cure=_CURE)


def check_subwords(vocabulary: Vocabulary, subwords: Subwords | None, *, name: str | None, cure: str) -> None:
    """A subword model leaves whole the frequent words of a dictionary that it made."""
    marking = vocabulary.marking
    if marking is not Marking.NONE and (subwords is None or subwords.marking is not marking):
        problem = f"{name} makes others" if subwords else "no subword model is named"
        raise UserError(f"the model reads {marking.value} pieces, but {problem}. {cure}")
    if subwords is None:
        return
    whole = (symbol for symbol in vocabulary.symbols[:COMMON_WORDS] if marking.opens(symbol) and marking.closes(symbol))
    words = [symbol for symbol in whole if marking.join([symbol]).isalpha()]
    split = sum(subwords.encode(f". {marking.join([word])}")[-1] != word for word in words)
    if split > len(words) // 10:
        raise UserError(
            f"{name} splits {split} of the dictionary's {len(words)} commonest words, so it did not make that "
            f"dictionary. {cure}"
        )


def is_zip(path: Path) -> bool:
    """As every checkpoint is since torch 1.6."""
    return _starts_with(path, b"PK\x03\x04")


def _has_hashes(folder: Path, settings: Settings) -> bool:
    return settings.format >= FIRST_HASHED_FORMAT or (folder / HASHES_FILE).exists()


def _is_plain_member(member: zipfile.ZipInfo) -> bool:
    """No CRC covers the attributes, and torch leaves a tensor unread if they mark it as a directory."""
    return not member.external_attr & 0x10


def _check_present(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"{path} is missing from the model folder. {_CURE}")
    if _starts_with(path, b"version https://git-lfs"):
        raise UserError(f"{path} is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`.")


def _starts_with(path: Path, start: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(start)) == start
