"""ITC Joint: keep the most fertile words, and let a non-autoregressive decoder make them a backbone (section 4.2)."""

import torch
from torch import Tensor, nn

from tc_fairseq.backbone.aided import Manner
from tc_fairseq.backbone.selection import Words, compressible, in_source_order, top_words
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.layer import Layer
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.nn.stack import Stack
from tc_fairseq.text.vocabulary import Vocabulary


class Itc(Manner):
    opens: Tensor
    closes: Tensor

    def __init__(
        self, config: StackConfig, host_dim: int, vocabulary: Vocabulary, embedding_dim: int | None = None
    ) -> None:
        super().__init__()
        embedding_dim = embedding_dim or host_dim  # ALBERT's embeddings are narrower than its states
        self.fertility_predictor = nn.Linear(host_dim, 1)
        self.from_host = nn.Linear(embedding_dim, config.dim) if config.dim != embedding_dim else nn.Identity()
        self.decoder = Stack(config, [Layer(config, memories=1, memory_dim=host_dim) for _ in range(config.layers)])
        self.to_host = nn.Linear(config.dim, host_dim) if config.dim != host_dim else nn.Identity()
        self.register_buffer("opens", torch.tensor(vocabulary.opens), persistent=False)
        self.register_buffer("closes", torch.tensor(vocabulary.closes), persistent=False)

    def fertility(self, source: Encoding) -> tuple[Tensor, Words]:
        """The logit of Eq. 7, in float32, averaged over each word."""
        words = Words.of(compressible(source), self.opens[source.tokens], self.closes[source.tokens])
        with torch.autocast(source.tokens.device.type, enabled=False):
            states = source.memory.states.to(self.fertility_predictor.weight.dtype)
            return words.pool(self.fertility_predictor(states)[..., 0].float(), "mean"), words

    def decode(self, source: Encoding, fertility: Tensor, keep: Tensor) -> Memory:
        """Eq. 9. Top-K has no gradient; scaling each kept word by its fertility gives the predictor one."""
        positions, mask = in_source_order(keep)
        rows = torch.arange(len(keep), device=keep.device)[:, None]
        inputs = source.embeddings[rows, positions] * fertility[rows, positions, None].sigmoid()
        states = self.decoder(self.from_host(inputs.to(source.embeddings.dtype)), mask, [source.memory])
        return Memory(self.to_host(states), mask)

    def forward(self, source: Encoding, ratio: float, compression: Tensor | None, encoder: nn.Module) -> Memory:
        fertility, words = self.fertility(source)
        # A premise and its hypothesis each have their own K.
        texts = [words] if source.texts is None else [words.within(source.texts == text) for text in (1, 2)]
        keep = torch.stack([top_words(fertility.detach(), text, text.budgets(ratio)) for text in texts]).any(0)
        return self.decode(source, fertility, keep)
