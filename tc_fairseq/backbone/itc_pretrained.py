"""ITC with a frozen word scorer on a pretrained encoder: the backbone is that encoder's states of the kept words."""

import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from tc_fairseq.backbone.cache import Sentence
from tc_fairseq.backbone.holder import CompressorHolder, sentences_of
from tc_fairseq.backbone.itc import RATIO
from tc_fairseq.backbone.manner import Explanation, Host
from tc_fairseq.backbone.selection import in_source_order, top_words
from tc_fairseq.nn.memory import Encoding, Memory


class ItcPretrained(CompressorHolder):
    holds_scorer = True

    def __init__(self, host: Host) -> None:
        super().__init__(host, frozen=True)
        self.rows_of, self.at_random = host.scorer_rows, host.config.random_words
        dim = self.compressor.encoder.base.dim
        self.to_host = nn.Sequential(nn.LayerNorm(dim), nn.Dropout(host.config.dropout), nn.Linear(dim, host.dim))

    @staticmethod
    def default_ratio(*, paragraphs: bool) -> float:
        return RATIO

    def compressor_states(self, sentences: Sequence[Sentence], ratio: float, device: torch.device) -> Memory:
        encoded, keep = self.choose_words(sentences, ratio, device)
        positions, mask = in_source_order(keep)
        return Memory(encoded.memory.states.take_along_dim(positions[..., None], dim=1), mask)

    def explain(self, source: Encoding, ratio: float) -> Explanation:
        encoded, keep = self.choose_words(sentences_of(source), ratio, source.tokens.device)
        return Explanation(self.compressor.encoder.manner.vocabulary, encoded.tokens[0, keep[0]].tolist())

    def choose_words(
        self, sentences: Sequence[Sentence], ratio: float, device: torch.device
    ) -> tuple[Encoding, Tensor]:
        """The scorer's encoding of the sentences, in its own subwords, and a mask of those that it keeps (Eq. 7-8)."""
        texts, scorer = list(map(self.text_of, sentences)), self.compressor.encoder
        rows = self.rows_of(texts, scorer.base.padding)
        encoded = scorer.base({name: tensor.to(device, non_blocking=True) for name, tensor in rows.items()})
        scores, words = scorer.manner.fertility(encoded)
        if self.at_random:
            scores = _random_scores(texts, scores.shape[1] + 1).to(device).gather(1, words.numbers)
        return encoded, top_words(scores, words, words.budgets(ratio))


def _random_scores(texts: Sequence[str], words: int) -> Tensor:
    """Each text is its own seed, so its words get the same scores in every batch."""
    generators = (np.random.default_rng(zlib.crc32(text.encode())) for text in texts)
    return torch.from_numpy(np.stack([generator.random(words, dtype=np.float32) for generator in generators]))
