"""Tables, and a column of text in them: CSV, TSV, JSON lines or Parquet, by suffix, and compressed or not."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from tc_fairseq.errors import UserError
from tc_fairseq.files.delimited import Delimited, Row, column_key
from tc_fairseq.files.fields import checked
from tc_fairseq.files.output import open_output
from tc_fairseq.files.packing import plain_suffix
from tc_fairseq.files.parquet import read_batches, read_schema
from tc_fairseq.files.paths import input_name
from tc_fairseq.files.records import json_lines, parse_json, read_json_lines

type Transform = Callable[[Iterable[str]], Iterable[str]]
# Each format reads blocks of records, with their texts, and writes those blocks with a result for each text.
type Blocks[T] = Iterator[tuple[T, list[str]]]

FORMATS = {
    ".csv": "CSV",
    ".tsv": "TSV",
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "JSON lines"),
    ".parquet": "Parquet",
}


def format_of(path: str | Path) -> str | None:
    return FORMATS.get(plain_suffix(path))


def read_records(path: str | Path) -> Iterator[tuple[str, Any]]:
    """The records of a Parquet file, or else of JSON lines, each with its place for an error to name."""
    if format_of(path) == "Parquet":
        rows = (row for batch in read_batches(path) for row in batch.to_pylist())
        return ((f"{path}, row {number}", row) for number, row in enumerate(rows, 1))
    return ((f"{path}, line {number}", record) for number, record in read_json_lines(path))


def read_column(source: str | Path, column: str, new_column: str | None = None) -> Iterator[str]:
    """A text for each record, as it is in the file; a null is "". It refuses whatever `map_column` would."""
    table = _table(source, column, new_column)
    return (text for _, texts in table.blocks() for text in texts)


def map_column(source: str | Path, target: str | Path, column: str, new_column: str, transform: Transform) -> None:
    """Write the records of `source` in its format, whole or not at all, with `transform`'s results as `new_column`.

    `transform` is given the texts of `read_column`. Only the records that it has read ahead are held in memory.
    """
    table = _table(source, column, new_column)
    if format_of(target) not in (format_of(source), None):
        raise UserError(f"{target} would be {format_of(source)}, like {source}. Give it the same suffix.")
    with open_output(target) as stream:
        table.write(stream, _transformed(table.blocks(), transform))


def _transformed[T](blocks: Blocks[T], transform: Transform) -> Blocks[T]:
    waiting: deque[tuple[T, int]] = deque()

    def texts() -> Iterator[str]:
        for block, its_texts in blocks:
            waiting.append((block, len(its_texts)))
            yield from its_texts

    results = []
    for result in transform(texts()):
        results.append(result)
        if waiting and len(results) == waiting[0][1]:
            yield waiting.popleft()[0], results
            results = []
    if results or waiting or next(blocks, None):
        raise ValueError("a transform must give one result for each text")


def _table(path: str | Path, column: str, new_column: str | None) -> Any:
    match format_of(path):
        case "CSV" | "TSV":
            return _Separated(path, column, new_column)
        case "JSON lines":
            return _JsonLines(path, column, new_column)
        case "Parquet":
            return _Parquet(path, column, new_column)
    raise UserError(f"{input_name(path)} has no column {column}: a table's name ends in {', '.join(FORMATS)}.")


class _Separated:
    def __init__(self, path: str | Path, column: str, new_column: str | None) -> None:
        self.table = Delimited(path, [column], quoting=format_of(path) == "CSV" or _is_quoted(path, column))
        self.position, self.new_column = self.table.positions[column], new_column or ""
        _check_new(new_column and column_key(new_column), self.table.names, path)

    def blocks(self) -> Blocks[Row]:
        for row in self.table:
            if row.cells or len(self.table.names) == 1:  # with one column, an empty line is an empty cell
                yield row, row.cells[self.position : self.position + 1] or [""]

    def write(self, stream: BinaryIO, blocks: Blocks[Row]) -> None:
        stream.write((self.table.title + self.table.extended(self.table.header, self.new_column)).encode())
        for row, (result,) in blocks:
            stream.write(self.table.extended(row, result).encode())


class _JsonLines:
    def __init__(self, path: str | Path, column: str, new_column: str | None) -> None:
        self.path, self.column, self.new_column = path, column, new_column

    def blocks(self) -> Blocks[str]:
        for number, line in json_lines(self.path):
            record, where = parse_json(line, self.path, number), f"{self.path}, line {number}"
            if not isinstance(record, dict):
                raise UserError(f"{where} is no JSON object. Give one object a line.")
            _check_present(self.column, list(record), where)
            _check_new(self.new_column, record, where)
            yield line, [_text(record[self.column], self.column, where)]

    def write(self, stream: BinaryIO, blocks: Blocks[str]) -> None:
        for line, (result,) in blocks:  # the line's own text stays, so 1.10 does not become 1.1
            added = json.dumps({self.new_column: result}, ensure_ascii=False)
            stream.write(f"{line.removesuffix('}')}, {added.removeprefix('{')}\n".encode())


class _Parquet:
    def __init__(self, path: str | Path, column: str, new_column: str | None) -> None:
        self.path, self.column, self.new_column, self.schema = path, column, new_column, read_schema(path)
        _check_present(column, self.schema.names, path)
        _check_new(new_column, self.schema.names, path)

    def blocks(self) -> Blocks[Any]:
        done = 0
        for batch in read_batches(self.path):
            values = enumerate(batch[self.column].to_pylist(), done + 1)
            yield batch, [_text(value, self.column, f"{self.path}, row {number}") for number, value in values]
            done += len(batch)

    def write(self, stream: BinaryIO, blocks: Blocks[Any]) -> None:
        field = pa.field(self.new_column, pa.string())
        with pq.ParquetWriter(stream, self.schema.append(field), write_page_checksum=True) as writer:
            for batch, results in blocks:
                writer.write_batch(batch.append_column(field, pa.array(results, pa.string())))


def _is_quoted(path: str | Path, column: str) -> bool:
    """Spreadsheets and pandas quote a TSV file's cells. In others a quotation mark is text, which breaks their rule."""
    try:
        deque(Delimited(path, [column], quoting=True), maxlen=0)
    except UserError:
        return False
    return True


def _text(value: Any, column: str, where: str) -> str:
    if value is not None and "\0" in checked(value, str, f'{where}: "{column}"'):
        raise UserError(f'{where}: "{column}" holds NUL, and so is no text. Take it out.')
    return value or ""


def _check_present(column: str, names: list[str], where: object) -> None:
    if names.count(column) != 1:
        problem = "several columns named" if column in names else "no column"
        raise UserError(f"{where} has {problem} {column}. Name one of {', '.join(names):.200}.")


def _check_new(new_column: str | None, names: Iterable[str], where: object) -> None:
    if new_column and new_column in names:
        raise UserError(f"{where} already has a column {new_column}, which the output would add. Rename or remove it.")
