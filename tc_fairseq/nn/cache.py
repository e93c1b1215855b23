"""The decoder's cache, which is never copied when beams are reordered.

A sentence's hypotheses form a tree. Every node's keys and values stay in the slot where they were first written, and
each hypothesis has a mask of its ancestors' slots. So a step is one attention call per sentence, with the hypotheses
side by side where training has time, and reordering them moves only the masks.
"""

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.attention import Reading
from tc_fairseq.nn.grid import WORTH_PACKING, Grid

SPARE_STEPS = 8  # room is made for an output this much longer than the source, and doubled when it runs out


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """Number the members of each group from 0, given the group of each member in sorted order."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


class Cache:
    """Starts with one empty hypothesis per sentence. `layout` says where each hypothesis is in the decoder's input."""

    def __init__(self, readings: list[list[Reading]], strength: Tensor | None = None) -> None:
        self.readings = [[Reading(*map(_own_copy, reading)) for reading in layer] for layer in readings]
        self.strength = None if strength is None or bool((strength == 1).all()) else _own_copy(strength)
        keys = readings[0][0].keys
        batch, heads, source_length, head_dim = keys.shape
        self.layout = Grid(batch, 1)
        self._sentences, self._cells = np.arange(batch), np.arange(batch)  # of each hypothesis
        self._past = keys.new_empty(len(readings), 2, batch, heads, 1, head_dim)
        self._ancestry = keys.new_empty(batch, 0)  # [cells, used slots], as an attention bias
        self._steps, self._expected_steps = 0, source_length + SPARE_STEPS

    def advance(self) -> tuple[Grid, Tensor, Tensor, tuple[Tensor, ...]]:
        """Claim a slot for each cell. Return the grid to compute on, its bias and positions, and each layer's past."""
        batch, width, _ = self.layout
        used = self._ancestry.shape[1]
        if used + width > self._past.shape[4]:
            filled = self._past[:, :, :, :, :used]
            slots = max(2 * (used + width), width * self._expected_steps)
            self._past = filled.new_empty(*filled.shape[:4], slots, filled.shape[5])
            self._past[:, :, :, :, :used] = filled

        own_slot = self._ancestry.new_full((width, width), -torch.inf).fill_diagonal_(0)
        bias = torch.cat([self._ancestry.view(batch, width, used), own_slot.expand(batch, -1, -1)], dim=2)
        self._ancestry = bias.flatten(0, 1)
        packed = len(self._cells) < WORTH_PACKING * batch * width
        positions = torch.full((len(self._cells) if packed else batch * width,), self._steps, device=bias.device)
        self._steps += 1
        grid = self.layout if packed else Grid(batch, width)
        return grid, bias[:, None], positions, self._past[:, :, :, :, : used + width].unbind()

    def reorder(self, parents: np.ndarray) -> None:
        """Continue the hypotheses `parents`, which are grouped by sentence, in order. Any may come twice, or never."""
        inherited, self._sentences = self._cells[parents], self._sentences[parents]
        ranks, rows = ranks_within(self._sentences), inherited // self.layout.time
        alive = rows[ranks == 0]
        if len(alive) < self.layout.batch:
            rows = self._close_gaps(alive)[rows]

        batch, width = len(alive), int(ranks.max()) + 1
        self._cells = rows * width + ranks
        origins = np.zeros(batch * width, dtype=np.int64)  # an empty cell may inherit any mask: nothing reads it
        origins[self._cells] = inherited
        self._ancestry = self._ancestry.index_select(0, self._tensor(origins))
        self.layout = Grid(batch, width, self._tensor(self._cells))

    def _close_gaps(self, alive: np.ndarray) -> np.ndarray:
        """Move the last sentences into the rows of finished ones, and shorten the batch. Return each row's new row."""
        count, new_rows = len(alive), np.arange(self.layout.batch)
        movers, gaps = alive[alive >= count], np.setdiff1d(new_rows[:count], alive, assume_unique=True)
        new_rows[movers] = gaps
        sources, targets = self._tensor(movers), self._tensor(gaps)

        def shortened(tensor: Tensor) -> Tensor:
            if len(movers):
                tensor[targets] = tensor.index_select(0, sources)
            return tensor[:count]

        self.readings = [[Reading(*map(shortened, reading)) for reading in layer] for layer in self.readings]
        self.strength = None if self.strength is None else shortened(self.strength)
        filled = self._past[:, :, :, :, : self._ancestry.shape[1]]
        for mover, gap in zip(movers.tolist(), gaps.tolist(), strict=True):
            filled[:, :, gap] = filled[:, :, mover]
        self._past = self._past[:, :, :count]
        return new_rows

    def _tensor(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices).to(self._past.device)


def _own_copy(tensor: Tensor) -> Tensor:
    return tensor.clone(memory_format=torch.contiguous_format)
