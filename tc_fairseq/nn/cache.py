"""The decoder's cache, which is never copied when beams are reordered.

A sentence's hypotheses form a tree. Every node's keys and values stay in the slot where they were first written, and
each hypothesis has a mask of its ancestors' slots. So a step is one attention call per sentence, with the hypotheses
side by side where training has time, and reordering them moves only the masks.
"""

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.attention import Reading
from tc_fairseq.nn.grid import Grid

SPARSE = 0.75  # finished sentences are cleared out once the others fill no more than this share of the batch
FIRST_SLOTS = 96


def ranks_within(groups: np.ndarray) -> np.ndarray:
    """Number the members of each group from 0, given the group of each member in sorted order."""
    return np.arange(len(groups)) - groups.searchsorted(groups)


class Cache:
    """Starts with one empty hypothesis per sentence."""

    def __init__(self, readings: list[list[Reading]], strength: Tensor | None = None) -> None:
        self.readings = [[Reading(*(part.contiguous() for part in reading)) for reading in layer] for layer in readings]
        self.strength = None if strength is None or bool((strength == 1).all()) else strength
        keys = readings[0][0].keys
        batch, heads, _, head_dim = keys.shape
        self.grid = Grid(batch, 1)
        self._cells = np.arange(batch)
        self._past = keys.new_empty(len(readings), 2, batch, heads, FIRST_SLOTS, head_dim)
        self._ancestry = keys.new_empty(batch, 0)  # [cells, used slots], as an attention bias
        self._steps = 0

    def advance(self) -> tuple[Grid, Tensor, Tensor, tuple[Tensor, ...]]:
        """Claim a slot for each cell of the grid. Return the grid, its bias and positions, and each layer's past."""
        batch, width, _ = self.grid
        used = self._ancestry.shape[1]
        if used + width > self._past.shape[4]:
            self._relocate(slice(None), 2 * (used + width))
        own_slot = self._ancestry.new_full((width, width), -torch.inf).fill_diagonal_(0)
        bias = torch.cat([self._ancestry.view(batch, width, used), own_slot.expand(batch, -1, -1)], dim=2)
        self._ancestry = bias.flatten(0, 1)
        positions = torch.full((len(self._cells),), self._steps, device=bias.device)
        self._steps += 1
        return self.grid, bias[:, None], positions, self._past[:, :, :, :, : used + width].unbind()

    def reorder(self, parents: np.ndarray) -> None:
        """Continue the hypotheses `parents`, which are grouped by sentence, in order. Any may come twice, or never."""
        inherited = self._cells[parents]
        sentences, batch = inherited // self.grid.time, self.grid.batch
        ranks = ranks_within(sentences)
        alive = sentences[ranks == 0]
        if len(alive) <= SPARSE * batch:
            self._keep(self._tensor(alive))
            sentences, batch = alive.searchsorted(sentences), len(alive)

        width = int(ranks.max()) + 1
        self._cells = sentences * width + ranks
        origins = np.zeros(
            batch * width, dtype=np.int64
        )  # an empty cell may inherit any mask: nothing reads its result
        origins[self._cells] = inherited
        self._ancestry = self._ancestry.index_select(0, self._tensor(origins))
        self.grid = Grid(batch, width, None if len(parents) == len(origins) else self._tensor(self._cells))

    def _keep(self, sentences: Tensor) -> None:
        self.readings = [
            [Reading(*(part[sentences] for part in reading)) for reading in layer] for layer in self.readings
        ]
        self.strength = None if self.strength is None else self.strength[sentences]
        self._relocate(sentences, self._past.shape[4])

    def _relocate(self, sentences: Tensor | slice, slots: int) -> None:
        used = self._ancestry.shape[1]
        kept = self._past[:, :, sentences, :, :used]
        self._past = kept.new_empty(*kept.shape[:4], slots, kept.shape[5])
        self._past[:, :, :, :, :used] = kept

    def _tensor(self, indices: np.ndarray) -> Tensor:
        return torch.from_numpy(indices).to(self._past.device)
