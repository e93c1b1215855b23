"""ITC as a compressor in its own right: the network of its first stage."""

from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.backbone.itc import WORTH_KEEPING, Itc
from tc_fairseq.backbone.selection import compressible
from tc_fairseq.networks.network import Network
from tc_fairseq.nn.batches import is_text
from tc_fairseq.nn.memory import Encoding
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import Vocabulary


class ItcCompressor(Network):
    def __init__(self, encoder: AidedEncoder, vocabulary: Vocabulary, *, paragraphs: bool) -> None:
        super().__init__(encoder)
        self.target_vocabulary, self.paragraphs = vocabulary, paragraphs

    @property
    def itc(self) -> Itc:
        assert isinstance(self.encoder.manner, Itc)
        return self.encoder.manner

    def select(self, tokens: Tensor, ratio: float) -> tuple[Encoding, Tensor, Tensor]:
        """Return the encoded source, its fertility logits and the mask of kept tokens."""
        source = self.encoder.base(tokens)
        return source, *self.itc.select(source, ratio, paragraphs=self.paragraphs)

    def compress(self, tokens: Tensor, ratio: float, *, kept_words: bool = False) -> list[list[Hypothesis]]:
        """One pass, with no search: the generated text, or only the kept words."""
        source, fertility, keep = self.select(tokens, ratio)
        budgets = [budget(length, ratio) for length in is_text(tokens).sum(1).tolist()]
        own = slice(-tokens.shape[1], None)  # without the encoder's prefix
        capped = ((fertility.sigmoid() > WORTH_KEEPING) & compressible(source) & ~keep).any(1).tolist()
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


def _hypothesis(written: list[tuple[int, float]]) -> Hypothesis:
    log_probs = [log_prob for _, log_prob in written]
    return Hypothesis([token for token, _ in written], sum(log_probs) / max(1, len(written)), [*log_probs, 0.0])
