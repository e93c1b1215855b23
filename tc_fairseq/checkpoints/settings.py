"""A model folder's config.json: what the model is, and the defaults that a user may edit."""

import json
import math
from dataclasses import MISSING, asdict, dataclass, field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Self, get_args, get_origin

from tc_fairseq.backbone.itc import WORTH_KEEPING
from tc_fairseq.checkpoints.migrations import FORMAT, check_format
from tc_fairseq.errors import UserError
from tc_fairseq.files.records import read_json
from tc_fairseq.networks.readers.config import ARCHITECTURE
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.text.baselines import BASELINES

SETTINGS_FILE, COMPRESSOR_FOLDER = "config.json", "compressor"

_JSON_TYPES = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
    NoneType: "null",
}
_NOT_IN_SEARCH = ("beam", "length_penalty", "alpha", "margin")  # which other keys, or the precision, set


@dataclass(frozen=True, kw_only=True)
class Settings:
    format: int = FORMAT
    task: str
    architecture: str
    parameters: int = 0  # counted when the folder is written
    ratio: float
    split_sentences: bool | None = None  # take a line sentence by sentence? None: yes, unless it has --paragraphs
    fill: bool = False  # whether a compressor that selects words spends its whole budget
    keep_above: float = WORTH_KEEPING  # if it does not, the fertility at which it stops
    kept_words: bool = False  # whether it writes the selected words, and not generated text

    def __post_init__(self) -> None:
        for name in ("ratio", "keep_above"):
            _require(0 <= getattr(self, name) <= 1, name, "between 0 and 1", getattr(self, name))
        _require(self.format >= 1, "format", "1 or more", self.format)
        _require(self.parameters >= 0, "parameters", "0 or more", self.parameters)

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Called on a subclass, it refuses a folder of the other kind."""
        if not has_settings(folder):
            problem = f"is not a model folder with a {SETTINGS_FILE}" if folder.exists() else "does not exist"
            raise UserError(f"{folder} {problem}. Make one from checkpoints with `tc-fairseq export`.")
        values = read_json(folder / SETTINGS_FILE)
        if isinstance(values["format"], int):
            check_format(values["format"], folder)
        kind = ReaderSettings if values.get("architecture") == ARCHITECTURE else Seq2SeqSettings
        try:
            _check_keys(kind, values)
            settings = kind(**values)
        except UserError as error:
            raise UserError(f"{folder / SETTINGS_FILE}: {error} Correct that file.") from None
        if isinstance(settings, cls):
            return settings
        if kind is ReaderSettings:
            raise UserError(f"{folder} is a reader. Use it with `predict`.")
        raise UserError(f"{folder} is no reader. Use it with `compress` or `translate`.")

    def write(self, folder: Path) -> None:
        (folder / SETTINGS_FILE).write_text(json.dumps(asdict(self), indent=2) + "\n", encoding="utf-8")


@dataclass(frozen=True, kw_only=True)
class Seq2SeqSettings(Settings):
    subwords: str | None  # a file of the folder; None where words are not split
    beam: int
    length_penalty: float  # fairseq's --lenpen for a translator, Eq. 5's alpha for a compressor
    search: dict[str, Any] = field(default_factory=dict)  # further fields of SearchOptions
    moses: list[str] | None = None  # the source and target languages, if the model reads and writes Moses' tokens
    normalise: bool = False  # whether its training text had its punctuation normalised before that

    def __post_init__(self) -> None:
        super().__post_init__()
        name = self.subwords
        _require(name is None or Path(name).parts == (name,) != ("..",), "subwords", "a file in the folder", name)
        is_pair = self.moses is None or [type(language) for language in self.moses] == [str, str]
        _require(is_pair, "moses", "two languages, or null", self.moses)
        _require(bool(self.moses) or not self.normalise, "normalise", "false without moses", self.normalise)
        allowed = [each.name for each in fields(SearchOptions) if each.name not in _NOT_IN_SEARCH]
        for key in self.search:
            _require(key in allowed, "each key of search", f"one of {', '.join(allowed)}", key)
        SearchOptions(beam=self.beam, length_penalty=self.length_penalty, **self.search)


@dataclass(frozen=True, kw_only=True)
class ReaderSettings(Settings):
    encoder: str
    manner: str
    compressor: str | None  # a folder inside this one, or a baseline
    null_threshold: float | None  # a span reader abstains where the null odds exceed it; None always answers

    def __post_init__(self) -> None:
        super().__post_init__()
        is_known = self.compressor in (None, COMPRESSOR_FOLDER, *BASELINES)
        _require(is_known, "compressor", f'"{COMPRESSOR_FOLDER}", a baseline or null', self.compressor)
        _require(not math.isnan(self.null_threshold or 0), "null_threshold", "a number or null", self.null_threshold)


def has_settings(folder: Path) -> bool:
    """Whether `folder` has a config.json of ours. transformers gives its own the same name."""
    values = read_json(folder / SETTINGS_FILE) if (folder / SETTINGS_FILE).is_file() else None
    return isinstance(values, dict) and "format" in values


def _check_keys(kind: type[Settings], values: dict[str, Any]) -> None:
    known = {each.name: each for each in fields(kind)}
    for name, each in known.items():
        if name not in values and each.default is each.default_factory is MISSING:
            raise UserError(f"the key {name} is missing.")
    for name, value in values.items():
        _require(name in known, "each key", f"one of {', '.join(known)}", name)
        annotation = known[name].type
        options: Any = get_args(annotation) if isinstance(annotation, UnionType) else [annotation]
        types = [get_origin(option) or option for option in options]
        fits = type(value) in types or (type(value) is int and float in types)
        _require(fits, name, " or ".join(_JSON_TYPES[each] for each in types), value)


def _require(holds: bool, name: str, rule: str, value: object) -> None:
    if not holds:
        raise UserError(f"{name} must be {rule}, but is {json.dumps(value):.60}.")
