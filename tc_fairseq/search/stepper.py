"""The interface through which the search runs a model."""

import math
from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor

from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.sparse_cache import SparseCache
from tc_fairseq.nn.transformer import Decoder


class Step(NamedTuple):
    log_probs: Tensor  # [hypotheses, vocabulary], in float32
    attention: Tensor | None = None  # [hypotheses, source positions]


class Stepper(Protocol):
    """Starts with one empty hypothesis per sentence."""

    def step(self, tokens: np.ndarray) -> Step:
        """Extend each hypothesis by its token, and predict the next."""

    def reorder(self, parents: np.ndarray) -> None:
        """Replace the hypotheses by those at `parents`."""


class DecoderStepper:
    cache_class: ClassVar[Any] = SparseCache

    def __init__(
        self,
        decoder: Decoder,
        memories: Sequence[Memory],
        *,
        attention: bool = False,
        temperature: float = 1.0,
        budgets: Sequence[int] | None = None,
    ) -> None:
        stack = decoder.stack
        self.cache = self.cache_class(memories, (layer.project(memories) for layer in stack.layers), stack.config.heads)
        self.decoder, self.attention, self.temperature = decoder, attention, temperature
        self.device = memories[0].states.device
        self.source = slice(decoder.source_start, memories[0].states.shape[1])  # the attention's columns
        self.budgets = np.asarray(budgets) if decoder.countdown and budgets is not None else None

    def step(self, tokens: np.ndarray) -> Step:
        logits, attention = self.logits(tokens)
        if self.temperature != 1:
            logits /= self.temperature
        return Step(torch.log_softmax(logits, -1, out=logits), attention)

    def reorder(self, parents: np.ndarray) -> None:
        self.follow(parents)
        if self.budgets is not None:
            self.budgets = self.budgets[parents]

    def logits(self, tokens: np.ndarray) -> tuple[Tensor, Tensor | None]:
        states, attention = self.states(tokens)
        return self.decoder.output(states).float(), attention

    def states(self, tokens: np.ndarray) -> tuple[Tensor, Tensor | None]:
        """Each hypothesis's top state and, if it is wanted, its attention."""
        return self.decode(self.on_device(tokens), None if self.budgets is None else self.on_device(self.budgets))

    def follow(self, parents: np.ndarray) -> None:
        self.cache.reorder(parents)

    def decode(self, tokens: Tensor, budgets: Tensor | None) -> tuple[Tensor, Tensor | None]:
        weights: list[Tensor] | None = [] if self.attention else None
        states = self.decoder(tokens[:, None], cache=self.cache, weights=weights, budgets=budgets)
        return states[:, 0], weights[0][:, : self.decoder.stack.config.heads, self.source].mean(1) if weights else None

    def on_device(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device, non_blocking=True)


class Ensemble:
    """Average the probabilities, and the attention, of several models."""

    def __init__(self, members: Sequence[Stepper]) -> None:
        self.members = members

    def step(self, tokens: np.ndarray) -> Step:
        steps = [member.step(tokens) for member in self.members]
        if len(steps) == 1:
            return steps[0]
        log_probs = torch.stack([step.log_probs for step in steps]).logsumexp(0) - math.log(len(steps))
        attention = [step.attention for step in steps if step.attention is not None]
        return Step(log_probs, torch.stack(attention).mean(0) if attention else None)

    def reorder(self, parents: np.ndarray) -> None:
        for member in self.members:
            member.reorder(parents)
