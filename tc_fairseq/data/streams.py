"""One side of a corpus, as fairseq-preprocess leaves it."""

from pathlib import Path
from typing import Any

from fairseq.data import AppendTokenDataset, ConcatDataset, Dictionary, StripTokenDataset, TruncateDataset, data_utils

from tc_fairseq.errors import UserError
from tc_fairseq.text.vocabulary import EOS, Vocabulary

Stream = Any  # a fairseq indexed dataset: a tensor of ids for each line, and their `sizes`
SAMPLE_LINES = 2000


def load_stream(
    folder: Path,
    split: str,
    language: str,
    dictionary: Dictionary,
    *,
    combine: bool,  # whether train1, train2 and so on follow train
    upsample: int = 1,  # how often the first of those is repeated
    truncate_to: int | None = None,
) -> Stream | None:
    """What `--only-source` wrote, put together as fairseq's translation task does its source."""
    parts: list[Stream] = []
    while (part := _load_part(folder, f"{split}{len(parts) or ''}", language, dictionary)) is not None:
        if truncate_to:
            cut = TruncateDataset(StripTokenDataset(part, EOS), truncate_to - 1)
            part = AppendTokenDataset(cut, EOS)
        parts.append(part)
        if not combine:
            break
    if len(parts) > 1:
        return ConcatDataset(parts, [upsample] + [1] * (len(parts) - 1))
    return parts[0] if parts else None


def _load_part(folder: Path, split: str, language: str, dictionary: Dictionary) -> Stream | None:
    """Its name depends on the language options that it was binarised with."""
    with_language = sorted(path.name.removesuffix(".idx") for path in folder.glob(f"{split}.*-*.{language}.idx"))
    for name in (split, *with_language):
        if (folder / f"{name}.idx").exists():
            return data_utils.load_indexed_dataset(str(folder / name), dictionary)
    return None


def share_of_several_sentences(stream: Stream, vocabulary: Vocabulary) -> float:
    """How many of the lines hold more than one sentence, in an even sample."""
    indices = range(0, len(stream), 1 + len(stream) // SAMPLE_LINES)
    lines = [stream[index][:-1].tolist() for index in indices]
    several = sum(any(end < len(line) for end in vocabulary.sentence_ends(line)) for line in lines)
    return several / max(1, len(lines))


def load_compressions(
    folder: Path, split: str, language: str, dictionary: Dictionary, *, lines: int, **options: Any
) -> Stream:
    """The third stream. It must have the source's dictionary and its number of `lines`."""
    binarise = f"fairseq-preprocess --only-source --srcdict DATA/dict.{language}.txt --destdir {folder}"
    stream = load_stream(folder, split, language, dictionary, **options)
    if stream is None:
        raise UserError(
            f"{folder} has no compressions of the {split} set. Compress its source with `tc-fairseq compress`, segment "
            f"that as the source was, and binarise it with `{binarise}`; or name another folder with --compressions."
        )
    _require_dictionary(folder, language, dictionary, f"Binarise them with `{binarise}`.")
    if len(stream) != lines:
        raise UserError(
            f"{folder / split} has {len(stream):,} lines but {split}.{language} has {lines:,}. "
            "Compress the same file that was binarised."
        )
    return stream


def load_donors(folder: Path, language: str, dictionary: Dictionary) -> Stream:
    """The text of --noise-text: the source side of a folder's training set."""
    cure = "Binarise it with --trainpref, and with the data's dictionary as --srcdict."
    stream = load_stream(folder, "train", language, dictionary, combine=True)
    if stream is None or not len(stream):
        raise UserError(f"--noise-text {folder} has no training text. {cure}")
    _require_dictionary(folder, language, dictionary, cure)
    return stream


def _require_dictionary(folder: Path, language: str, dictionary: Dictionary, cure: str) -> None:
    for path in (folder / "dict.txt", folder / f"dict.{language}.txt"):
        if path.exists():
            Vocabulary.read(path).require(dictionary.symbols, mine=str(folder), theirs="the source", cure=cure)
