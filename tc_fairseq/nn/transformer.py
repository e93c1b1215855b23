"""The encoder (section 2.3) and the decoder (section 6.1)."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.nn.batches import is_text
from tc_fairseq.nn.cache import Cache
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.embedding import LengthEmbedding
from tc_fairseq.nn.layer import Layer
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.nn.stack import Stack
from tc_fairseq.text.vocabulary import BOS, EOS, PAD


def output_projection(embedding: nn.Embedding, *, tied: bool, bias: bool = False) -> nn.Linear:
    """A bias comes with pretrained weights, and is never trained."""
    size, dim = embedding.weight.shape
    projection = nn.Linear(dim, size, bias=False, device="meta")
    projection.weight = (
        embedding.weight if tied else nn.Parameter(embedding.weight.new_empty(size, dim).normal_(std=dim**-0.5))
    )
    if bias:
        projection.bias = nn.Parameter(embedding.weight.new_zeros(size), requires_grad=False)
    return projection


class Encoder(nn.Module):
    prefix: Tensor

    def __init__(self, config: StackConfig, embedding: nn.Embedding, prefix: Sequence[int] = ()) -> None:
        """`prefix` goes before every source: BART's BOS, or the words that tell a translator its task."""
        super().__init__()
        self.embedding = embedding
        self.register_buffer("prefix", torch.tensor(prefix, dtype=torch.int64), persistent=False)
        self.stack = Stack(config, [Layer(config) for _ in range(config.layers)])
        self.longest_input = config.max_positions - 1

    def forward(self, tokens: Tensor) -> Encoding:
        texts = None
        if len(self.prefix):
            texts = F.pad(is_text(tokens), (len(self.prefix), 0)).long()
            tokens = torch.cat([self.prefix.expand(len(tokens), -1), tokens], dim=1)
        embeddings, mask = self.embedding(tokens), tokens != PAD
        return Encoding(tokens, embeddings, Memory(self.stack(embeddings, mask), mask), texts)


class Decoder(nn.Module):
    compiled_step: Callable[[list[Tensor]], Tensor] | None = None  # see search/compiled_stepper.py

    def __init__(
        self,
        config: StackConfig,
        embedding: nn.Embedding,
        *,
        memory_dim: int,
        tied: bool,
        gated_layers: int = 0,  # how many of the top layers read a second memory
        share_attention: bool = False,
        countdown: bool = False,
        output_bias: bool = False,
        start_token: int = EOS,  # read in place of the EOS with which fairseq begins a decoder's input
        source_start: int = 0,  # the length of the encoder's prefix
    ) -> None:
        super().__init__()
        self.embedding, self.start_token, self.source_start = embedding, start_token, source_start
        memories = [1] * (config.layers - gated_layers) + [2] * gated_layers
        layers = [Layer(config, memories=n, memory_dim=memory_dim, share_attention=share_attention) for n in memories]
        self.stack = Stack(config, layers, causal=True)
        self.output = output_projection(embedding, tied=tied, bias=output_bias)
        self.countdown = LengthEmbedding(config.dim) if countdown else None

    def forward(
        self,
        tokens: Tensor,
        memories: Sequence[Memory] = (),
        cache: Cache | None = None,
        weights: list[Tensor] | None = None,
        budgets: Tensor | None = None,  # how many tokens each row may have, for the length embedding
    ) -> Tensor:
        """Return the states that `output` turns into logits.

        `tokens` is [batch, time]. With a cache, which holds the memories, it is the last token of each hypothesis.
        """
        bos, is_start = int(self.stack.config.bos), cache is None or cache.is_empty
        if self.start_token != EOS and is_start:
            tokens = tokens.masked_fill(tokens == EOS, self.start_token)
        opening = bos if is_start else 0  # BART reads its BOS after the start token, and predicts from there on
        if opening:
            tokens = torch.cat([tokens[:, :1], torch.full_like(tokens[:, :1], BOS), tokens[:, 1:]], dim=1)
        embeddings = self.embedding(tokens)
        if self.countdown is not None and budgets is not None:
            written = torch.arange(tokens.shape[1], device=tokens.device) + (cache.position if cache else 0) - bos
            embeddings = embeddings + self.countdown(budgets[:, None] - written)
        if cache is None:
            return self.stack(embeddings, tokens != PAD, memories)[:, opening:]
        if opening:
            self.stack(embeddings[:, :1], None, cache=cache)
            embeddings = embeddings[:, 1:]
        return self.stack(embeddings, None, cache=cache, weights=weights)
