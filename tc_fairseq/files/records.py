"""JSON files, through the one reader of text. Fields come as they are: offsets may point into them."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES, raw_lines, read_whole
from tc_fairseq.files.paths import input_name

MAX_BLOCK_BYTES = 8 * MAX_LINE_BYTES
MAX_JSON_BYTES = 96 * 10**6  # a file that is one value, such as SQuAD's 42 MB

# An escaped backslash and a pair of surrogates are fine. The group finds NUL, and a surrogate that stands alone.
_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]..\\ud[c-f]..|(u0000|ud[89a-f]..))", re.IGNORECASE)


def read_json(path: str | Path) -> Any:
    return parse_json(read_whole(path, MAX_JSON_BYTES), input_name(path))


def read_json_lines(path: str | Path) -> Iterator[tuple[int, Any]]:
    """One value a line, with the line's number. Empty lines are skipped."""
    return ((number, parse_json(line, path, number)) for number, line in json_lines(path))


def json_lines(path: str | Path) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(map(str.strip, raw_lines(path)), 1):
        if line in ("[", "{"):
            raise UserError(f"{path}, line {number}: this JSON value takes several lines. Give one object a line.")
        if line:
            yield number, line


def read_json_blocks(path: str | Path) -> Iterator[tuple[int, Any]]:
    """Indented values with an empty line between them, each with the number of its first line."""
    for is_gap, block in groupby(enumerate(raw_lines(path), 1), key=lambda numbered: not numbered[1].strip()):
        if not is_gap:
            number, text = next(block)
            for _, line in block:
                text += line
                if len(text) > MAX_BLOCK_BYTES:
                    raise UserError(f"{path}, line {number}: a record over the limit of {MAX_BLOCK_BYTES:,} bytes.")
            yield number, parse_json(text, path, number)


def parse_json(text: str, name: object, first: int = 1) -> Any:
    """`text` begins at line `first` of the file `name`."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise UserError(f"{name}, line {first + error.lineno - 1}: not JSON ({error.msg}). Check the file.") from None
    except RecursionError, ValueError:
        raise UserError(f"{name}, line {first}: the JSON is nested too deeply, or a number is too long.") from None
    if bad := next((escape for escape in _ESCAPE.finditer(text) if escape[1]), None):
        line = first + text.count("\n", 0, bad.start())
        raise UserError(f"{name}, line {line}: {bad[0]} is NUL or a lone surrogate, and so no text. Take it out.")
    return value
