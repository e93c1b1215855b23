"""Decoding on a GPU: hypotheses sit in fixed slots, so that one CUDA graph serves step after step."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn import graphs
from tc_fairseq.nn.dense_cache import DenseCache
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.search.stepper import DecoderStepper
from tc_fairseq.text.vocabulary import EOS


class DenseStepper(DecoderStepper):
    cache_class = DenseCache
    replay: Callable[[], tuple[Tensor, Tensor | None]] | None

    def __init__(self, decoder: Decoder, memories: Sequence[Memory], **options: Any) -> None:
        super().__init__(decoder, memories, **options)
        count = len(memories[0].mask)
        # For each hypothesis: its sentence's row in the cache, its slot, and its parent's.
        self.rows, self.slots, self.parents = np.arange(count), np.zeros(count, int), np.zeros(count, int)
        self.length = int(decoder.stack.config.bos)  # how many positions the cache holds
        self._new_inputs(count)

    def states(self, tokens: np.ndarray) -> tuple[Tensor, Tensor | None]:
        self._make_room()
        inputs = np.zeros(self.inputs.shape, dtype=np.int64)
        inputs[0] = EOS  # an empty slot is decoded too, and nothing reads it
        inputs[0, self.rows, self.slots], inputs[1, self.rows, self.slots] = tokens, self.parents
        if self.budgets is not None:
            inputs[2, self.rows, self.slots] = self.budgets
        self.inputs.copy_(torch.from_numpy(inputs), non_blocking=True)

        if self.replay is None and not self.cache.is_empty and graphs.are_wanted():
            self.replay = graphs.captured(self._all_slots, self.decoder)
        states, attention = (self.replay or self._all_slots)()
        self.length, self.parents = self.length + 1, self.slots
        used = self.on_device(self.rows * self.cache.slots + self.slots)
        return states.index_select(0, used), None if attention is None else attention.index_select(0, used)

    def follow(self, parents: np.ndarray) -> None:
        self.rows, self.parents = self.rows[parents], self.parents[parents]
        order = np.argsort(self.rows, kind="stable")
        self.slots = np.empty_like(order)
        self.slots[order] = np.arange(len(order)) - self.rows[order].searchsorted(self.rows[order])

    def _all_slots(self) -> tuple[Tensor, Tensor | None]:
        tokens, parents, budgets = self.inputs
        self.cache.reorder(parents)
        return self.decode(tokens.flatten(), None if self.budgets is None else budgets.flatten())

    def _make_room(self) -> None:
        """The cache grows rarely, since each new shape is a new graph. Only then do finished sentences leave it."""
        capacity = self.cache.capacity * (2 if self.length == self.cache.capacity else 1)
        slots = max(self.cache.slots, int(self.slots.max()) + 1)
        if (capacity, slots) != (self.cache.capacity, self.cache.slots):
            kept, self.rows = np.unique(self.rows, return_inverse=True)
            self.cache.resize(self.on_device(kept), capacity, slots)
            self._new_inputs(len(kept))

    def _new_inputs(self, sentences: int) -> None:
        """What a graph reads: each slot's token, parent and budget."""
        self.inputs = torch.empty(3, sentences, self.cache.slots, dtype=torch.int64, device=self.device)
        self.replay = None
