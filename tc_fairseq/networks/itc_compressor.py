"""ITC as a compressor in its own right: the network of stage 1, and the compression losses of either stage."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.backbone.itc import Itc
from tc_fairseq.backbone.selection import Words, top_words
from tc_fairseq.backbone.text_predictor import TextPredictor
from tc_fairseq.nn.batches import is_text
from tc_fairseq.nn.config import StackConfig
from tc_fairseq.nn.memory import Encoding
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import Vocabulary

WORTH_KEEPING = 0.3  # when ITC writes text, K is a cap: a word less fertile than this is dropped even if it fits


class CompressionLosses(NamedTuple):
    """Sums over a batch."""

    compression: Tensor
    fertility: Tensor
    words: Tensor
    unaligned: Tensor  # pairs that CTC cannot align


class WritingItc(Itc):
    """ITC with its text predictor."""

    def __init__(
        self,
        config: StackConfig,
        embedding: nn.Embedding,
        vocabulary: Vocabulary,
        predictor: str,
        host_dim: int | None = None,
    ) -> None:
        host_dim = host_dim or embedding.embedding_dim
        super().__init__(config, host_dim, vocabulary, embedding.embedding_dim)
        self.text_predictor = TextPredictor(predictor, embedding, host_dim)

    def select(self, source: Encoding, ratio: float, *, paragraphs: bool = False) -> tuple[Tensor, Tensor]:
        """Return the fertility logits, and the mask of the tokens that are worth writing."""
        fertility, words = self.fertility(source)
        return fertility, _worth_keeping(fertility, words, words.budgets(ratio), paragraphs)

    def losses(self, source: Encoding, target: Tensor, kept: Tensor, smoothing: float) -> CompressionLosses:
        """`kept` marks the source tokens that reappear in `target`."""
        fertility, words = self.fertility(source)
        kept = F.pad(kept, (fertility.shape[1] - kept.shape[1], 0))  # the encoder may have put a BOS first
        errors = F.binary_cross_entropy_with_logits(fertility, kept.float(), reduction="none")
        # Eq. 10 sums over all selections. As in Gu et al., the known one stands for them, filled up to K = |y|.
        keep = top_words(kept + fertility.detach().sigmoid(), words, is_text(target).sum(1))
        compression, unaligned = self.text_predictor.loss(self.decode(source, fertility, keep), target, smoothing)
        return CompressionLosses(compression, (errors * words.starts).sum(), words.starts.sum(), unaligned)


class ItcCompressor(nn.Module):
    def __init__(self, encoder: AidedEncoder, vocabulary: Vocabulary, *, paragraphs: bool) -> None:
        super().__init__()
        self.encoder, self.target_vocabulary, self.paragraphs = encoder, vocabulary, paragraphs

    @property
    def itc(self) -> WritingItc:
        assert isinstance(self.encoder.manner, WritingItc)
        return self.encoder.manner

    def select(self, tokens: Tensor, ratio: float) -> tuple[Encoding, Tensor, Tensor]:
        """Return the encoded source, its fertility logits and the mask of kept tokens."""
        source = self.encoder.base(tokens)
        return source, *self.itc.select(source, ratio, paragraphs=self.paragraphs)

    def compress(self, tokens: Tensor, ratio: float, *, kept_words: bool = False) -> list[list[Hypothesis]]:
        """One pass, with no search: the generated text, or only the kept words."""
        source, fertility, keep = self.select(tokens, ratio)
        budgets = [budget(length, ratio) for length in is_text(tokens).sum(1).tolist()]
        own = slice(-tokens.shape[1], None)  # without a BOS of the encoder's
        capped = ((fertility.sigmoid() > WORTH_KEEPING) & is_text(source.tokens) & ~keep).any(1).tolist()
        found = []
        for row, scores, mask in zip(
            tokens.tolist(), F.logsigmoid(fertility[:, own]).tolist(), keep[:, own].tolist(), strict=True
        ):
            places = [place for place, kept in enumerate(mask) if kept]
            found.append(_hypothesis([(row[place], scores[place]) for place in places])._replace(places=places))
        if not kept_words and keep.any():
            for index, text in enumerate(self.itc.text_predictor(self.itc.decode(source, fertility, keep))):
                if length := self.target_vocabulary.cut([token for token, _ in text], budgets[index]):
                    found[index] = _hypothesis(text[:length])
        return [[hypothesis._replace(capped=hit)] for hypothesis, hit in zip(found, capped, strict=True)]


def _worth_keeping(fertility: Tensor, words: Words, budgets: Tensor, paragraphs: bool) -> Tensor:
    chances = fertility.sigmoid() * (words.numbers > 0)
    count = (chances > WORTH_KEEPING).sum(1).clamp(min=1)
    if paragraphs:  # a summary holds so few of its words that none may be likely: keep as many as are expected
        count = torch.maximum(count, chances.sum(1).long())
    return top_words(fertility, words, torch.minimum(budgets, count))


def _hypothesis(written: list[tuple[int, float]]) -> Hypothesis:
    log_probs = [log_prob for _, log_prob in written]
    return Hypothesis([token for token, _ in written], sum(log_probs) / max(1, len(written)), [*log_probs, 0.0])
