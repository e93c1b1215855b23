"""CSV and TSV files, as programs and spreadsheets write them."""

import csv
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import MAX_LINE_BYTES, clean, raw_lines
from tc_fairseq.files.packing import plain_suffix

HEADER_WITHIN = 20  # lines: a title and empty rows may come first


class Row(NamedTuple):
    line: int  # where it begins
    cells: list[str]
    text: str  # as in the file


class Delimited:
    """A table that is read once. Its header is the row that names all `columns`, in any case, and tells the separator.

    Without `quoting`, quotation marks are text, unless the header itself is quoted.
    """

    def __init__(self, path: str | Path, columns: Sequence[str], *, quoting: bool) -> None:
        self.path = path
        csv.field_size_limit(MAX_LINE_BYTES)
        lines = raw_lines(path)
        start = list(islice(lines, HEADER_WITHIN))
        index, self.separator = self._find_header(start, columns)
        self.quoting = quoting or start[index].startswith('"')
        self.title = "".join(start[:index])
        self._rows = self._parse(chain(start[index:], lines), index)
        self.header = next(self._rows)
        self.names = list(map(column_key, self.header.cells))
        self.positions = {column: self._position(column) for column in columns}

    def __iter__(self) -> Iterator[Row]:
        for row in self._rows:
            if any(map(str.strip, row.cells)):
                if any(row.cells[len(self.names) :]) or len(row.cells) <= max(self.positions.values()):
                    raise UserError(
                        f"{self.path}, line {row.line}: {len(row.cells)} fields, "
                        f"but the header has {len(self.names)}. Mend that row."
                    )
                if len(self.names) > 1 and row.cells == self.header.cells:
                    raise UserError(f"{self.path}, line {row.line}: the header occurs again. Take that row out.")
            yield row

    def extended(self, row: Row, cell: str) -> str:
        """The row's own text, with one more cell after the header's last column."""
        body = row.text.rstrip("\r\n")
        missing = len(self.names) - max(1, len(row.cells))
        for _ in range(-missing):  # these cells are empty
            body = body.rpartition(self.separator)[0]
        if not self.quoting:
            cell = clean(cell)
        elif cell.startswith('"') or set(cell) & set("\t\r\n" if self.separator == "\t" else f'{self.separator}"\r\n'):
            cell = '"' + cell.replace('"', '""') + '"'
        end = "\r\n" if self.header.text.endswith("\r\n") else "\n"
        return body + self.separator * (1 + max(0, missing)) + cell + end

    def _find_header(self, lines: list[str], columns: Sequence[str]) -> tuple[int, str]:
        separators = "\t,;" if plain_suffix(self.path) == ".tsv" else ",;\t"
        wanted, widest = set(map(column_key, columns)), 0
        for index, line in enumerate(lines):
            cells = {mark: next(csv.reader([_one_line(line)], delimiter=mark)) for mark in separators}
            widths = {mark: sum(bool(cell.strip()) for cell in cells[mark]) for mark in separators}
            for mark in sorted(separators, key=lambda mark: -len(cells[mark])):
                # Below a row that is as wide, this would be data that happens to spell a column's name.
                if wanted <= set(map(column_key, cells[mark])) and widths[mark] > widest:
                    return index, mark
            widest = max(widest, widths[max(separators, key=lambda mark: len(cells[mark]))])
        first = next(filter(None, map(clean, lines)), "")
        raise UserError(f"{self.path} has no column {', '.join(columns)}. Check its header, which is {first[:200]!r}.")

    def _position(self, column: str) -> int:
        found = [index for index, cell in enumerate(self.header.cells) if cell == column]
        found = found or [index for index, name in enumerate(self.names) if name == column_key(column)]
        if len(found) != 1:
            raise UserError(f"{self.path} has {len(found)} columns named {column}. Give each column its own name.")
        return found[0]

    def _parse(self, lines: Iterator[str], skipped: int) -> Iterator[Row]:
        read: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                read.append(line)
                yield _one_line(line)

        quoting: Any = csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE
        number = skipped + 1
        try:
            for cells in csv.reader(remembered(), delimiter=self.separator, quoting=quoting, strict=True):
                yield Row(number, cells, "".join(read))
                number += len(read)
                read.clear()
        except csv.Error as error:
            raise UserError(f"{self.path}, line {number}: {error}. Check that row's quotes and length.") from None


def read_table(path: str | Path, columns: Sequence[str], *, quoting: bool) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's first line number and its fields, under lower-case names and under the names in `columns`."""
    table = Delimited(path, columns, quoting=quoting)
    for line, cells, _ in table:
        if any(map(str.strip, cells)):
            named = {column: cells[position] for column, position in table.positions.items()}
            yield line, dict(zip(table.names, cells, strict=False)) | named


def column_key(name: str) -> str:
    return clean(name).strip('"').lower().replace(" ", "_")


def _one_line(line: str) -> str:
    """The csv module would take a lone CR for the end of a row."""
    return line.rstrip("\r\n").replace("\r", " ") + "\n"
