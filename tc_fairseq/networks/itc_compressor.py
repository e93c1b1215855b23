"""ITC as a compressor in its own right: the network of its first stage."""

from collections.abc import Sequence
from itertools import chain, islice

from torch import Tensor
from torch.nn import functional as F

from tc_fairseq.backbone.aided import AidedEncoder
from tc_fairseq.backbone.itc import WORTH_KEEPING, Itc
from tc_fairseq.backbone.selection import compressible
from tc_fairseq.networks.generation import respelt
from tc_fairseq.networks.network import Network
from tc_fairseq.nn.batches import unpadded
from tc_fairseq.nn.memory import Encoding
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.text.length import budget
from tc_fairseq.text.trimming import trimmed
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

    def compress(
        self,
        tokens: Tensor,
        ratio: float,
        *,
        kept_words: bool = False,
        spellings: Sequence[Sequence[str]] | None = None,  # each sentence's pieces, where the dictionary may lack some
    ) -> list[list[Hypothesis]]:
        """One pass, with no search: the generated text, or only the kept words."""
        vocabulary, marking = self.target_vocabulary, self.target_vocabulary.marking
        source, fertility, keep = self.select(tokens, ratio)
        texts: list[list[tuple[int, float]]] = [[]] * len(tokens)
        if not (kept_words or self.itc.only_scores) and keep.any():
            texts = self.itc.text_predictor(self.itc.decode(source, fertility, keep))
        real = compressible(source)
        capped = ((fertility.sigmoid() > WORTH_KEEPING) & real & ~keep).any(1).tolist()

        found = []
        for row, sentence in enumerate(spellings or map(vocabulary.pieces, unpadded(tokens))):
            limit, best = budget(len(sentence), ratio), _hypothesis(texts[row])
            pieces = trimmed(sentence, vocabulary.pieces(best.tokens), marking, limit).pieces
            if not pieces:
                scores = F.logsigmoid(fertility[row, keep[row]]).tolist()
                best = _hypothesis(list(zip(source.tokens[row, keep[row]].tolist(), scores, strict=True)))
                flags = iter(keep[row, real[row]].tolist())
                words = [word for word in marking.words(sentence) if sum(islice(flags, len(word)))]
                pieces = trimmed(sentence, list(chain(*words)), marking, limit).pieces
            found.append([respelt(best, pieces, vocabulary)._replace(capped=capped[row])])
        return found


def _hypothesis(written: list[tuple[int, float]]) -> Hypothesis:
    log_probs = [log_prob for _, log_prob in written]
    return Hypothesis([token for token, _ in written], sum(log_probs) / max(1, len(written)), [*log_probs, 0.0])
