"""Moses' tokenisation, for a model that was trained on tokenised text."""

from functools import cache
from typing import Any

import regex
lazy from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer

NORMALISING_TOKENISER = "normalising_moses"  # its name for fairseq's --tokenizer

_NON_PRINTING = regex.compile(r"\p{Other}")


@cache
def _tools(language: str) -> tuple[Any, Any, Any]:
    return MosesTokenizer(language), MosesDetokenizer(language), MosesPunctNormalizer(language)


def normalised(line: str, language: str) -> str:
    """Moses' normalize-punctuation.perl, and then its remove-non-printing-char.perl, which leaves spaces."""
    return _NON_PRINTING.sub(" ", _tools(language)[2].normalize(line))


def tokenise(line: str, language: str, *, normalise: bool = False) -> str:
    """As fairseq's `--tokenizer moses` and its WMT scripts: hyphens are split, and special characters escaped."""
    line = normalised(line, language) if normalise else line
    return str(_tools(language)[0].tokenize(line, aggressive_dash_splits=True, return_str=True))


def detokenise(line: str, language: str) -> str:
    return str(_tools(language)[1].detokenize(line.split()))
