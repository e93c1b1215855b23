"""Parquet files, a batch of rows at a time."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import open_input
from tc_fairseq.files.packing import plain_name
from tc_fairseq.files.paths import check_readable

BATCH_ROWS = 4096


def read_schema(path: str | Path) -> Any:
    with _opened(path) as file:
        return file.schema_arrow


def read_batches(path: str | Path) -> Iterator[Any]:
    with _opened(path) as file:
        for batch in file.iter_batches(BATCH_ROWS):
            batch.validate(full=True)  # text that is not UTF-8 would fail later, without the file's name
            yield batch


@contextmanager
def _opened(path: str | Path) -> Iterator[Any]:
    check_readable(path)
    with ExitStack() as stack:
        if plain_name(path) == Path(path).name:
            file: Any = stack.enter_context(Path(path).open("rb"))
        else:  # a Parquet file is read from its end, so it must be unpacked first
            file = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stack.enter_context(open_input(path)), file)
        try:
            yield pq.ParquetFile(file, pre_buffer=False, buffer_size=1 << 20, page_checksum_verification=True)
        except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
            raise UserError(f"{path} is truncated or damaged, or is not Parquet ({error}). Get it again.") from None
