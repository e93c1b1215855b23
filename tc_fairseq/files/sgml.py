"""The SGML and XML of WMT's and IWSLT's test sets. WMT's leaves its ampersands bare, so no XML parser reads it."""

import html
import re
from collections.abc import Iterator
from html.entities import html5
from pathlib import Path

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean, read_lines, read_whole
from tc_fairseq.files.packing import plain_suffix
from tc_fairseq.files.paths import check_readable

MAX_SGML_BYTES = 96 * 10**6

_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)(seg|doc|srcset|refset|tstset|mteval)(?:\s[^<>]*?)?(/?)>", re.I | re.DOTALL)
_ESCAPED = re.compile(r"<!\[CDATA\[(.*?)(?:]]>|\Z)|&(#\d{1,7};|#x[\da-f]{1,6};|\w+;)", re.I | re.DOTALL)


def read_segments(path: str | Path) -> Iterator[str]:
    """The cleaned segments of a .sgm, .sgml or .xml file, or the lines of any other."""
    check_readable(path)
    return _segments(path) if plain_suffix(path) in (".sgm", ".sgml", ".xml") else read_lines(path)


def _segments(path: str | Path) -> Iterator[str]:
    text = read_whole(path, MAX_SGML_BYTES)

    def damaged(tag: re.Match[str], problem: str) -> UserError:
        line = 1 + text.count("\n", 0, tag.start())
        return UserError(f"{path}, line {line}: <{tag[1]}{tag[2]}> {problem}. Get the file again, or mend it.")

    unclosed: list[re.Match[str]] = []
    segments = []
    for tag in _TAG.finditer(text):
        is_end, name, is_empty = tag[1], (tag[2] or "").lower(), tag[3]
        if not name:  # a comment
            continue
        innermost = unclosed[-1][2].lower() if unclosed else None
        if innermost == "seg" and not (is_end and name == "seg"):
            raise damaged(unclosed[-1], "is never closed")
        if is_end:
            if name != innermost:
                raise damaged(tag, "closes nothing")
            start = unclosed.pop().end()
            if name == "seg":
                segments.append(clean(_ESCAPED.sub(_unescaped, text[start : tag.start()])))
        elif not is_empty:
            unclosed.append(tag)
        elif name == "seg":
            segments.append("")
    if unclosed:
        raise damaged(unclosed[-1], "is never closed")
    if not segments or not text.rstrip().endswith(">"):
        raise UserError(f"{path} is cut off, or holds no <seg>. If it is plain text, give it another suffix.")
    yield from segments


def _unescaped(found: re.Match[str]) -> str:
    if found[1] is not None:
        return found[1]
    return html.unescape(found[0]) if found[2].startswith("#") else html5.get(found[2], found[0])
