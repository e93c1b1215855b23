"""The units of text that a compression holds whole or not at all: words, and numbers or dates of several words."""

import re
from collections.abc import Sequence
from itertools import accumulate, pairwise

type Span = tuple[int, int]

UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Chinese and Japanese
CURRENCIES = "$¢£¤¥\u20a0-\u20c0"

_WORD = re.compile(rf"[「『（《【“]*[{UNSPACED}][\ufe00-\ufe0f、。，．！？；：…」』）》】”]*|[^\s{UNSPACED}]+")
_SCALES = r"(?:hundred|thousand|[mb]illi(?:on|ard)\w*|trillion|lakh|crore|percent|per cent|prozent|pour cent)\b"
_MONTHS = (
    "Jan(?:uary?)?|Feb(?:ruary?)?|Mar(?:ch)?|März|Apr(?:il)?|Ma[iy]|Ju[nl][eiy]?|Aug(?:ust)?|Sep(?:t|tember)?"
    "|O[ck]t(?:ober)?|Nov(?:ember)?|De[cz](?:ember)?"
)
_NUMERALS = "〇零一二两三四五六七八九十百千万亿"
_DAY = r"\d\d?(?:\.|st|nd|rd|th)?"

NUMBER = re.compile(
    rf"(?:(?<!\w)[-+−])?(?:[{CURRENCIES}] ?[-−]?)?"
    r"(?:\d{1,3}(?: \d{3}(?!\d))+|\d+)(?:[.,:/'’–-]\d+)*"  # 1 299,99 or 1,299.99 or 2024-01-05
    rf"(?: ?(?:{_SCALES}|[万亿億千百]))*(?: ?[%‰{CURRENCIES}](?! ?\d))?",
    re.IGNORECASE,
)
_SEVERAL_WORDS = [
    NUMBER,
    re.compile(rf"\b(?:{_DAY} (?:{_MONTHS})\b|(?:{_MONTHS})\.? {_DAY}(?!\d))(?:,? \d{{4}}\b)?"),
    re.compile(r"\d+ [年月日号](?: \d+ [月日号])*"),
    re.compile(rf"[{_NUMERALS}](?: [{_NUMERALS}点])+"),
    re.compile(r"(?<=\S) @-@ \S"),  # a hyphen that Moses has set apart
]


def word_spans(line: str) -> list[Span]:
    """Words lie between spaces. In a script without spaces, each character is one."""
    return [match.span() for match in _WORD.finditer(line)]


def split_words(line: str) -> list[str]:
    return _WORD.findall(line)


def units_of(words: Sequence[str]) -> list[Span]:
    """Each unit's first word, and the one after its last."""
    text, inside = " ".join(words), set[int]()
    if "@-@" in text or any(map(str.isnumeric, text)):
        inside = {place for pattern in _SEVERAL_WORDS for m in pattern.finditer(text) for place in range(*m.span())}
    spaces = accumulate(len(word) + 1 for word in words)
    return list(pairwise([0, *(count for count, after in enumerate(spaces, 1) if after - 1 not in inside)]))


def joined(parts: Sequence[str]) -> str:
    """With a space between two parts, unless it would stand between Chinese or Japanese characters."""
    lines = "\n".join(filter(None, parts))
    return re.sub(rf"(?<=[{UNSPACED}、。！？，」』）])\n(?=[{UNSPACED}「『（])", "", lines).replace("\n", " ")


def excerpt(line: str, spans: Sequence[Span]) -> str:
    """These parts of a line, in order. A space comes between two where the line has one, or they would run together."""
    parts = [line[start:end] for start, end in spans[:1]]
    for (_, before), (start, end) in pairwise(spans):
        gap, edges = line[before:start], line[before - 1] + line[start]
        if gap and (gap.split() != [gap] or not re.search(f"[{UNSPACED}]", edges)):
            parts.append(" ")
        parts.append(line[start:end])
    return "".join(parts)
