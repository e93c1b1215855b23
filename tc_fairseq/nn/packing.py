"""Layers work on packed rows, so that padding costs no matrix product. Only attention needs them padded."""

from typing import NamedTuple

from torch import Tensor

MAX_FILL_TO_PACK = 0.9  # in a fuller batch, gathering and scattering the rows costs more than it saves


class Packing(NamedTuple):
    """Where packed rows sit in a padded [batch, time] layout."""

    batch: int
    time: int
    cells: Tensor | None = None  # each row's flat position; None when the padding is kept

    @classmethod
    def of(cls, mask: Tensor) -> Packing:
        batch, time = mask.shape
        if not mask.is_cpu:  # finding the cells would make the host wait for the device
            return cls(batch, time)
        cells = mask.flatten().nonzero()[:, 0]
        return cls(batch, time, cells if 0 < len(cells) < MAX_FILL_TO_PACK * mask.numel() else None)

    def pack(self, padded: Tensor) -> Tensor:
        """[batch, time, ...] -> [rows, ...]"""
        rows = padded.flatten(0, 1)
        return rows if self.cells is None else rows.index_select(0, self.cells)

    def pad(self, rows: Tensor) -> Tensor:
        """[rows, dim] -> [batch, time, dim]"""
        if self.cells is not None:
            rows = rows.new_zeros(self.batch * self.time, rows.shape[1]).index_put_((self.cells,), rows)
        return rows.view(self.batch, self.time, -1)
