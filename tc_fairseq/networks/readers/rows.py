"""A reader's input: rows made of chunks of text, and batches of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor


class Chunk(NamedTuple):
    ids: np.ndarray  # a view, so that the rows of one passage share its memory
    segment: int = 0  # the encoder's token type
    text: int = 0  # 1 or 2 in a text to compress, such as the passage; 0 in a question or a special token


Row = list[Chunk]
Rows = dict[str, Tensor]  # `ids`, `segments`, `texts` and `mask`, each [rows, time]. fairseq moves dicts to devices


class Feature(NamedTuple):
    """What a batch keeps together: one window, one pair, or a question's row for each option."""

    rows: list[Row]
    target: tuple[int, ...] = ()
    compression: Row | None = None
    is_cut: bool = False  # whether some of its example's text is in no row

    @property
    def size(self) -> int:
        return len(self.rows) * max(map(length, self.rows))


def length(row: Row) -> int:
    return sum(len(chunk.ids) for chunk in row)


def first_text(row: Row) -> slice:
    """Where a row has its passage."""
    index = next(index for index, chunk in enumerate(row) if chunk.text)
    return slice(length(row[:index]), length(row[: index + 1]))


def stacked(rows: Sequence[Row], padding: int) -> Rows:
    table = np.zeros((4, len(rows), max(map(length, rows))), dtype=np.int64)
    table[0] = padding
    for index, row in enumerate(rows):
        end = 0
        for chunk in row:
            start, end = end, end + len(chunk.ids)
            table[0, index, start:end] = chunk.ids
            table[1:, index, start:end] = [[chunk.segment], [chunk.text], [1]]
    ids, segments, texts, mask = torch.from_numpy(table)
    return {"ids": ids, "segments": segments, "texts": texts, "mask": mask.bool()}


def collated(features: Sequence[Feature], padding: int) -> dict[str, Rows]:
    """A network's arguments. A compression that several rows share is encoded once, and `copies` hands it out."""
    batch = {"rows": stacked([row for feature in features for row in feature.rows], padding)}
    batch["rows"]["features"] = torch.tensor([index for index, feature in enumerate(features) for _ in feature.rows])
    if given := [feature.compression for feature in features if feature.compression is not None]:
        keys = [tuple(chunk.ids.tobytes() for chunk in row) for row in given]
        distinct = dict(zip(keys, given, strict=True))
        places = {key: place for place, key in enumerate(distinct)}
        copies = torch.tensor([places[key] for key in keys])[batch["rows"]["features"]]
        batch["compressions"] = {**stacked(list(distinct.values()), padding), "copies": copies}
    return batch
