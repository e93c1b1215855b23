"""Decoding on a CPU with each step compiled to machine code, which leaves out the Python between its operations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.export import Dim

from tc_fairseq.nn import kernels
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.traced_cache import TracedCache
from tc_fairseq.nn.transformer import Decoder
from tc_fairseq.nn.tree_cache import TreeCache
from tc_fairseq.search.stepper import DecoderStepper
from tc_fairseq.text.vocabulary import BOS

FIELDS = 4  # of a hypothesis's row, before its ancestors: its last token, position, sentence and budget


class OneStep(nn.Module):
    """What is compiled: the decoder's own forward pass, from each hypothesis's row to its logits."""

    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(
        self, rows: Tensor, strength: Tensor, bias: Tensor, past: list[Tensor], memories: list[Tensor]
    ) -> Tensor:
        tokens, positions, sentences, budgets = rows[:, :FIELDS].unbind(1)
        cache = TracedCache(positions[:1], rows[:, FIELDS:], sentences, strength[sentences], bias, past, memories)
        return self.decoder.output(self.decoder(tokens[:, None], cache=cache, budgets=budgets)[:, 0])


class CompiledStepper(DecoderStepper):
    cache_class = TreeCache

    def __init__(self, decoder: Decoder, memories: Sequence[Memory], **options: Any) -> None:
        super().__init__(decoder, memories, **options)
        strength = memories[-1].strength
        self.strength = torch.ones(len(memories[0].mask)) if strength is None else strength

    def logits(self, tokens: np.ndarray) -> tuple[Tensor, None]:
        if self.cache.position == 0:
            tokens = np.full_like(tokens, self.decoder.start_token)
            if self.decoder.stack.config.bos:
                self._run(tokens)
                tokens = np.full_like(tokens, BOS)
        return self._run(tokens), None

    def _run(self, tokens: np.ndarray) -> Tensor:
        assert self.decoder.compiled_step is not None
        *tensors, past, memories = self._inputs(tokens)
        return self.decoder.compiled_step([*tensors, *past, *memories])[: len(tokens)]

    def _inputs(self, tokens: np.ndarray) -> tuple[Tensor, Tensor, Tensor, list[Tensor], list[Tensor]]:
        """Those of `OneStep`. The last row is repeated as padding: its copies write the same keys to the same entry."""
        cache, count = self.cache, len(tokens)
        cache.claim()
        rows = np.empty((kernels.padded_rows(count), FIELDS + cache.ancestors.shape[1]), dtype=np.int64)
        rows[:count, 0], rows[:, 1], rows[:count, 2] = tokens, cache.position - 1, cache.sentences
        rows[:count, 3], rows[:count, FIELDS:] = 0 if self.budgets is None else self.budgets, cache.ancestors
        rows[count:] = rows[count - 1]
        return torch.from_numpy(rows), self.strength, cache.memory_bias, cache.past, cache.memories

    def exported(self) -> torch.export.ExportedProgram:
        """The step, for any number of hypotheses, sentences and tokens. This stepper's own inputs are the example."""
        inputs = self._inputs(np.zeros_like(self.cache.sentences))
        batch, layers = Dim("batch", min=1), len(self.cache.past)
        shapes = {0: Dim("hypotheses", min=1), 1: Dim.DYNAMIC}, {0: batch}, {0: batch, 2: Dim.DYNAMIC}
        tables = [{2: Dim("past")}] * layers, [{2: Dim("memory")}] * layers
        return torch.export.export(OneStep(self.decoder), inputs, dynamic_shapes=(*shapes, *tables))
