"""An encoder's own tokenizer, with the way back from tokens to the characters of the original text."""

import json
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import tokenizers
from tokenizers import normalizers

from tc_fairseq.errors import UserError
from tc_fairseq.networks.readers.rows import Chunk, Row
from tc_fairseq.text.vocabulary import Vocabulary
from tc_fairseq.text.words import CONTINUATION, WORD_START

_SURROGATE = re.compile(r"[\ud800-\udfff]")  # JSON can spell half a character, which no tokenizer takes


class Tokens(NamedTuple):
    ids: np.ndarray
    offsets: np.ndarray  # [tokens, 2]: each token's first character, and the one after its last


class Tokenizer:
    def __init__(self, serialised: str) -> None:
        self.serialised = serialised
        self._backend = backend = tokenizers.Tokenizer.from_str(serialised)
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True  # "[SEP]" in a passage is text
        # What `text.lines.clean` does, as a normaliser, which keeps track of the offsets.
        spaces = normalizers.Replace(tokenizers.Regex(r"[\s\x{FEFF}]+"), " ")
        own = [] if backend.normalizer is None else [backend.normalizer]
        backend.normalizer = normalizers.Sequence([normalizers.NFC(), spaces, normalizers.Strip(), *own])
        model = json.loads(serialised)["model"]  # WordPiece names its unknown token, and Unigram numbers it
        self.unknown = backend.token_to_id(model["unk_token"]) if model.get("unk_token") else model.get("unk_id")
        self._templates = {1: self._template("a"), 2: self._template("a", "b")}
        self.encode = lru_cache(maxsize=64)(self._encode)  # a passage's questions follow each other

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Tokenizer, (self.serialised,)

    def _encode(self, text: str) -> Tokens:
        encoded = self._backend.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
        offsets = np.array(encoded.offsets, dtype=np.int32).reshape(-1, 2)
        return Tokens(np.array(encoded.ids, dtype=np.int32), offsets if text.isascii() else _widened(offsets, text))

    def _template(self, first: str, second: str | None = None) -> list[tuple[int | None, Chunk]]:
        """The runs of special tokens around one or two texts, and the places of those texts, by number."""
        encoded = self._backend.encode(first, second)
        template = []
        cells = zip(encoded.sequence_ids, encoded.type_ids, encoded.ids, strict=True)
        for (place, segment), run in groupby(cells, key=lambda cell: cell[:2]):
            template.append((place, Chunk(np.array([cell[2] for cell in run], dtype=np.int32), segment)))
        if not template or template[0][0] is not None:
            raise UserError("this tokenizer starts a text with no token such as [CLS]. Name another --encoder.")
        return template

    def marks(self, texts: int) -> int:
        """How many special tokens a row of one or two texts has."""
        return sum(len(chunk.ids) for place, chunk in self._templates[texts] if place is None)

    def row(self, *texts: Sequence[Chunk]) -> Row:
        """[CLS] first [SEP] second [SEP], or what this encoder has in its place."""
        row = []
        for place, model in self._templates[len(texts)]:
            row += [model] if place is None else [chunk._replace(segment=model.segment) for chunk in texts[place]]
        return row

    def vocabulary(self, size: int) -> Vocabulary:
        """The symbols of a table of this size, with the ends of words marked in a way that ITC knows."""
        symbols = [self._backend.id_to_token(token) or "" for token in range(size)]
        if prefix := getattr(self._backend.model, "continuing_subword_prefix", None):
            symbols = [each.removeprefix(prefix) if each.startswith(prefix) else WORD_START + each for each in symbols]
        elif suffix := getattr(self._backend.model, "end_of_word_suffix", None):
            symbols = [each.removesuffix(suffix) if each.endswith(suffix) else each + CONTINUATION for each in symbols]
        return Vocabulary("<mask>" if each.endswith("[MASK]") else each for each in symbols)


def _widened(offsets: np.ndarray, text: str) -> np.ndarray:
    """An accent or a jamo that normalisation merged or dropped has no token. Give it to the token before it."""
    for span, following in zip(offsets, [*offsets[1:, 0], len(text)], strict=False):
        while span[1] < following and unicodedata.category(text[span[1]])[0] in "LM":
            span[1] += 1
    return offsets
