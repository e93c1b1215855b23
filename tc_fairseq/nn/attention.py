"""Multi-head attention (Eq. 1-2), over a sequence itself or over a memory."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from threading import Lock

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.nn.cache import Table
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.dropout import dropout
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.packing import Packing

MAX_KEYS_UNFUSED = 128  # unfused attention stores its scores for the backward pass, so long texts use the fused kernel

_BACKEND_LOCK = Lock()  # the choice of backends is the whole process's


def attention_bias(visible: Tensor) -> Tensor:
    """Turn a [batch, queries, keys] mask into a bias. A query whose keys are all masked attends to them all.

    Its result is thrown away, but must be finite, or it would poison the gradient.
    """
    hidden = ~visible & visible.any(-1, keepdim=True)
    return torch.where(hidden, -torch.inf, 0.0)[:, None]


@contextmanager
def without_cudnn(queries: Tensor) -> Iterator[None]:
    """Keep torch from choosing cuDNN's attention, which is planned anew, and slowly, for each shape of batch."""
    if queries.is_cpu:
        yield
        return
    with _BACKEND_LOCK:
        was_enabled = torch.backends.cuda.cudnn_sdp_enabled()
        torch.backends.cuda.enable_cudnn_sdp(False)
        try:
            yield
        finally:
            torch.backends.cuda.enable_cudnn_sdp(was_enabled)


def _projection(inputs: int, dim: int, parts: int) -> nn.Linear:
    """Several of the query, key and value projections as one product, each initialised as fairseq does."""
    linear = nn.Linear(inputs, parts * dim)
    for weight in linear.weight.data.chunk(parts):
        nn.init.xavier_uniform_(weight, gain=2**-0.5)
    return linear


def _unfused(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, *, rate: float = 0.0) -> Tensor:
    """Eq. 1 with dropout at this `rate`. In bfloat16 it takes half the time of the CPU's fused kernel."""
    scores = torch.add(bias, queries @ keys.mT, alpha=queries.shape[-1] ** -0.5)
    return dropout(scores.softmax(-1).to(values.dtype), rate, training=True) @ values


def attend_by_length(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, bfloat16_from: float) -> Tensor:
    """Self-attention without the padding, so that a text's own length decides every bit of its result."""
    batch, heads, time, head_dim = queries.shape
    bias = bias.expand(batch, -1, time, time)
    is_real = bias[:, 0].diagonal(dim1=1, dim2=2).isfinite().numpy()  # a real token sees itself
    spans = zip(is_real.argmax(1).tolist(), (time - is_real[:, ::-1].argmax(1)).tolist(), strict=True)
    context, first = queries.new_zeros(batch, time, heads, head_dim).transpose(1, 2), 0
    for (start, end), run in groupby(spans):  # batches come sorted by length, so there are few runs
        own = slice(first, first := first + len(list(run))), slice(None), slice(start, end)
        parts, own_bias = (queries[own], keys[own], values[own]), bias[own][..., start:end]
        if end - start < bfloat16_from:
            context[own] = F.scaled_dot_product_attention(*parts, own_bias if own_bias.any() else None)
        else:  # one text at a time, whose scores then stay in the processor's cache
            for destination, *text in zip(context[own], *parts, own_bias, strict=True):
                destination.copy_(_unfused(*(part.bfloat16() for part in text)))
    return context


class Attention(nn.Module):
    # Set where the next product rounds its input: there, a last bit that depends on padding can change a word.
    batch_invariant = False
    bfloat16_from = math.inf  # with that, the length from which a text's attention runs in bfloat16

    def __init__(self, config: StackConfig) -> None:
        super().__init__()
        self.heads, self.head_dim = config.heads, config.head_dim or config.dim // config.heads
        self.inner_dim = self.heads * self.head_dim
        self.dropout = config.attention_dropout
        self.output = nn.Linear(self.inner_dim, config.dim)
        nn.init.xavier_uniform_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def split(self, padded: Tensor) -> tuple[Tensor, ...]:
        """[batch, time, parts * dim] -> each part as [batch, heads, time, head_dim]"""
        return tuple(part.transpose(1, 2) for part in padded.unflatten(2, (-1, self.heads, self.head_dim)).unbind(2))

    def attend_invariantly(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        """Padding changes the order of the sums, and so their last bits. Rounding from float64 removes those bits."""
        return F.scaled_dot_product_attention(queries.double(), keys.double(), values.double(), bias.double()).float()

    def attend(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, packing: Packing) -> Tensor:
        rate = self.dropout if self.training else 0.0
        if self.batch_invariant:
            context = self.attend_invariantly(queries, keys, values, bias)
        elif queries.is_cpu and queries.dtype == torch.bfloat16 and keys.shape[2] <= MAX_KEYS_UNFUSED:
            context = _unfused(queries, keys, values, bias, rate=rate)
        else:
            dtype = torch.float32 if queries.is_cpu else queries.dtype  # the CPU's kernel is slower in 16 bits
            with torch.autocast(queries.device.type, enabled=False), without_cudnn(queries):
                queries, keys, values, bias = (part.to(dtype) for part in (queries, keys, values, bias))
                context = F.scaled_dot_product_attention(queries, keys, values, bias, dropout_p=rate)
        return packing.pack(context.transpose(1, 2).flatten(2))


class SelfAttention(Attention):
    def __init__(self, config: StackConfig) -> None:
        super().__init__(config)
        self.query_key_value = _projection(config.dim, self.inner_dim, 3)

    def attend_invariantly(self, queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        return attend_by_length(queries, keys, values, bias, self.bfloat16_from)

    def forward(self, x: Tensor, packing: Packing, visible: Tensor | Table) -> Tensor:
        """`visible` is an attention bias or, when decoding, the cached keys and values, which this call extends."""
        projected, dim = self.query_key_value(x), self.inner_dim
        if isinstance(visible, Tensor):
            queries, keys, values = self.split(packing.pad(projected))
            context = self.attend(queries, keys, values, visible, packing)
        else:
            visible.store(projected[:, dim:])
            context = visible.attend(projected[:, :dim])
        return self.output(context.to(x.dtype))


class MemoryAttention(Attention):
    def __init__(self, config: StackConfig, memory_dim: int) -> None:
        super().__init__(config)
        self.query = _projection(config.dim, self.inner_dim, 1)
        self.key_value = _projection(memory_dim, self.inner_dim, 2)

    def project(self, memory: Memory) -> Tensor:
        """The memory's [batch, time, 2 * dim] keys and values."""
        packing = Packing.of(memory.mask)
        return packing.pad(self.key_value(packing.pack(memory.states)))

    def shares(self, x: Tensor, packing: Packing, memory: Memory) -> Tensor:
        """For inspection: the [batch, queries, time] weights that `forward` uses, averaged over heads."""
        (queries,), (keys, _) = self.split(packing.pad(self.query(x))), self.split(self.project(memory))
        return (queries @ keys.mT * self.head_dim**-0.5 + attention_bias(memory.mask[:, None])).softmax(-1).mean(1)

    def forward(self, x: Tensor, packing: Packing, memory: Memory) -> Tensor:
        (queries,), (keys, values) = self.split(packing.pad(self.query(x))), self.split(self.project(memory))
        context = self.attend(queries, keys, values, attention_bias(memory.mask[:, None]), packing)
        return self.output(context.to(x.dtype))


class ConcatenatedLinear(nn.Module):
    """Apply other modules' linear layers to one input, and join the outputs. Freezing merges them into one product."""

    def __init__(self, linears: Sequence[nn.Linear]) -> None:
        super().__init__()
        self.linears = tuple(linears)

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([linear(x) for linear in self.linears], dim=1)
