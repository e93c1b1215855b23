"""What the manners share that hold a trained compressor inside the model."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn

from tc_fairseq.backbone.cache import BackboneCache, Sentence
from tc_fairseq.backbone.manner import Host, Manner
from tc_fairseq.backbone.selection import compressible
from tc_fairseq.nn.batches import unpadded
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.text import moses
from tc_fairseq.text.vocabulary import PAD


def sentences_of(source: Encoding) -> list[Sentence]:
    """Each row's tokens, without a prefix or sentence marks. Here the host waits for the device."""
    return list(map(tuple, unpadded(source.tokens.masked_fill(~compressible(source), PAD))))


class CompressorHolder(Manner):
    holds_compressor = True

    to_host: nn.Module  # from the compressor's states to the backbone's

    def __init__(self, host: Host, *, frozen: bool) -> None:
        super().__init__(host)
        self.compressor = host.compressor.eval().requires_grad_(False)
        self.host_vocabulary, self.moses_language = host.vocabulary, host.config.source_moses
        self.frozen = frozen
        self.caches: dict[float, BackboneCache] = defaultdict(BackboneCache)  # by ratio

    def train(self, mode: bool = True) -> Self:
        """The compressor runs without dropout, so that every pass meets the very states that chose the words."""
        super().train(mode)
        self.compressor.eval()
        return self

    def compressor_states(self, sentences: Sequence[Sentence], ratio: float, device: torch.device) -> Memory:
        raise NotImplementedError

    def forward(self, source: Encoding, ratio: float, compression: Tensor | None, encoder: nn.Module) -> Memory:
        sentences, device = sentences_of(source), source.tokens.device
        if self.frozen and self.training:
            found = self.caches[ratio].backbones(sentences, partial(self._to_keep, ratio=ratio, device=device))
        else:
            found = self.compressor_states(sentences, ratio, device)
        return Memory(self.to_host(found.states.to(source.memory.states.dtype)), found.mask)

    def text_of(self, sentence: Sentence) -> str:
        text = self.host_vocabulary.decode(sentence)
        return moses.detokenise(text, self.moses_language) if self.moses_language else text

    def _to_keep(self, sentences: Sequence[Sentence], ratio: float, device: torch.device) -> Memory:
        """Under mixed precision the next product rounds the states anyway, so they are kept in 16 bits."""
        states, mask, _ = self.compressor_states(sentences, ratio, device)
        if torch.is_autocast_enabled(device.type):
            states = states.to(torch.get_autocast_dtype(device.type))
        return Memory(states, mask)
