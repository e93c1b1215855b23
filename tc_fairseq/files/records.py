"""JSON, CSV and TSV files, through the one line reader. Fields come as they are: offsets may point into them."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from pathlib import Path
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES, decode, raw_lines

MAX_RECORD_BYTES = MAX_LINE_BYTES
MAX_JSON_BYTES = 96 * 10**6  # a file that is one value, such as SQuAD's 42 MB
_SEPARATORS = "\t,;"


def read_json(path: str | Path) -> Any:
    cure = "Split it into several files."
    return _parsed(raw_lines(path, limit=MAX_JSON_BYTES, cure=cure), MAX_JSON_BYTES, path, 1)


def parse_json(data: bytes, where: str) -> Any:
    return _parsed([decode(data, where)], MAX_JSON_BYTES, where, 1)


def read_json_lines(path: str | Path) -> Iterator[tuple[int, Any]]:
    """One value a line, with the line's number. Empty lines are skipped."""
    for number, line in enumerate(_lines(path), 1):
        if line.strip():
            yield number, _parsed([line], MAX_RECORD_BYTES, path, number)


def read_json_blocks(path: str | Path) -> Iterator[tuple[int, Any]]:
    """Indented values with an empty line between them, each with the number of its first line."""
    for is_gap, block in groupby(enumerate(_lines(path), 1), key=lambda numbered: not numbered[1].strip()):
        if not is_gap:
            number, first = next(block)
            yield number, _parsed(chain([first], (line for _, line in block)), 8 * MAX_RECORD_BYTES, path, number)


def read_table(path: str | Path, columns: Sequence[str], *, quoting: bool) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's first line number and its fields, under lower-case names and under the names in `columns`.

    The header must name all `columns`, in any case, and tells the separator. Without `quoting`, quotes are text.
    """
    lines, skipped = _lines(path), 0
    while (header := next(lines, None)) is not None and not header.strip(f"{_SEPARATORS} \r\n"):
        skipped += 1
    if "\r" in (header or "").rstrip("\r\n"):
        raise UserError(f"the lines of {path} end with CR alone. Save it with LF or CRLF.")
    separator = max(_SEPARATORS, key=(header or "").count)
    csv.field_size_limit(MAX_RECORD_BYTES)
    # The csv module would take a lone CR for the end of a row.
    text = (line.rstrip("\r\n").replace("\r", " ") + "\n" for line in chain([header or ""], lines))
    rows = csv.reader(text, delimiter=separator, quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE, strict=True)
    number = skipped + 1
    try:
        names = [name.strip(' "').lower() for name in next(rows)]
        if missing := [column for column in columns if column.lower() not in names]:
            raise UserError(f"{path} has no column {', '.join(missing)}. Its first row must name {', '.join(columns)}.")
        number += 1
        for row in rows:
            if any(map(str.strip, row)):
                fields = dict(zip(names, row, strict=False))
                if any(row[len(names) :]) or any(column.lower() not in fields for column in columns):
                    raise UserError(
                        f"{path}, line {number}: {len(row)} fields, but the header has {len(names)}. Mend that row."
                    )
                yield number, fields | {column: fields[column.lower()] for column in columns}
            number = skipped + rows.line_num + 1
    except csv.Error as error:
        raise UserError(f"{path}, line {number}: {error}. Check that row's quotes and length.") from None


def _lines(path: str | Path) -> Iterator[str]:
    return raw_lines(
        path, limit=MAX_RECORD_BYTES, cure="Check that this is the right file, and that lines end with LF."
    )


def _parsed(lines: Iterable[str], limit: int, path: str | Path, first: int) -> Any:
    parts, size = [], 0
    for line in lines:
        parts.append(line)
        if (size := size + len(line)) > limit:
            raise UserError(f"{path}, line {first}: this JSON value is larger than the limit of {limit:,} bytes.")
    try:
        return json.loads("".join(parts))
    except json.JSONDecodeError as error:
        raise UserError(f"{path}, line {first + error.lineno - 1}: not JSON ({error.msg}). Check the file.") from None
    except RecursionError, ValueError:
        raise UserError(f"{path}, line {first}: the JSON is nested too deeply, or a number is too long.") from None
