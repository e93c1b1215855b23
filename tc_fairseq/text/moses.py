"""Moses' tokenisation, for a model that was trained on tokenised text."""

from functools import cache
from typing import Any

lazy from sacremoses import MosesDetokenizer, MosesTokenizer


@cache
def _tools(language: str) -> tuple[Any, Any]:
    return MosesTokenizer(language), MosesDetokenizer(language)


def tokenise(line: str, language: str) -> str:
    """As fairseq's `--tokenizer moses` and its WMT scripts: hyphens are split, and special characters escaped."""
    return str(_tools(language)[0].tokenize(line, aggressive_dash_splits=True, return_str=True))


def detokenise(line: str, language: str) -> str:
    return str(_tools(language)[1].detokenize(line.split()))
