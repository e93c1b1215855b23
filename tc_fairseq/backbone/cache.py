"""The backbones of a frozen compressor, so that it runs once for each sentence and not once an epoch."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.memory import Memory

MOST_BYTES = 2 << 30

type Sentence = tuple[int, ...]


class BackboneCache:
    """All states lie in one table on the model's device. Its first row is zero, and stands for padding."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self.most_bytes = most_bytes
        self.places: dict[Sentence, tuple[int, int]] = {}  # each backbone's first row, and its length
        self.table: Tensor = torch.empty(0)
        self.used = 1
        self.is_full = False

    def backbones(self, sentences: Sequence[Sentence], compute: Callable[[Sequence[Sentence]], Memory]) -> Memory:
        """`compute` gets those that are not in the table; or, once that is full, their whole batch."""
        if missing := [sentence for sentence in dict.fromkeys(sentences) if sentence not in self.places]:
            if not self.is_full:
                self._add(missing, compute(missing))
            if self.is_full:
                return compute(sentences)
        starts, lengths = np.array([self.places[sentence] for sentence in sentences]).T[..., None]
        steps = np.arange(max(1, lengths.max()))
        rows = torch.from_numpy(np.where(steps < lengths, starts + steps, 0)).to(self.table.device, non_blocking=True)
        return Memory(self.table[rows], rows > 0)

    def _add(self, sentences: Sequence[Sentence], backbones: Memory) -> None:
        states, lengths = backbones.states[backbones.mask], backbones.mask.sum(1).cpu().numpy()
        end, most = self.used + len(states), self.most_bytes // (states.shape[1] * states.element_size())
        if end > most:
            self.is_full = True
            return
        if end > len(self.table):
            table, self.table = self.table, states.new_zeros(min(2 * end, most), states.shape[1])
            if len(table):
                self.table[: self.used] = table[: self.used]
        self.table[self.used : end] = states
        starts = self.used + lengths.cumsum() - lengths
        self.places.update(zip(sentences, zip(starts.tolist(), lengths.tolist(), strict=True), strict=True))
        self.used = end
