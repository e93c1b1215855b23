"""ITC Joint: keep the most fertile words, and let a non-autoregressive decoder make them a backbone (section 4.2)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.backbone.manner import Explanation, Host, Manner
from tc_fairseq.backbone.selection import Words, compressible, in_source_order, top_words
from tc_fairseq.backbone.text_predictor import TextPredictor
from tc_fairseq.nn.batches import is_text
from tc_fairseq.nn.layer import Layer
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.nn.stack import Stack
from tc_fairseq.text.length import budget

RATIO = 0.4
LONGEST_WORD = 16  # tokens; a text's best word is kept even if it exceeds K, but a backbone need hold no more of it
WORTH_KEEPING = 0.3  # when ITC writes text, K is a cap: a word less fertile than this is dropped even if it fits


class Itc(Manner):
    """With no NAT layers it has the fertility predictor alone, and can only be a compressor."""

    selects_words = has_losses = True

    opens: Tensor
    closes: Tensor

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.vocabulary, self.only_scores = host.vocabulary, host.config.only_scores
        self.fertility_predictor = nn.Linear(host.dim, 1)
        self.register_buffer("opens", torch.tensor(host.vocabulary.opens), persistent=False)
        self.register_buffer("closes", torch.tensor(host.vocabulary.closes), persistent=False)
        if self.only_scores:
            return

        config = host.config.nat_stack(host.positions)
        embedding_dim = host.embedding.embedding_dim  # ALBERT's embeddings are narrower than its states
        self.from_host = nn.Linear(embedding_dim, config.dim) if config.dim != embedding_dim else nn.Identity()
        self.decoder = Stack(config, [Layer(config, memories=1, memory_dim=host.dim) for _ in range(config.layers)])
        self.to_host = nn.Linear(config.dim, host.dim) if config.dim != host.dim else nn.Identity()
        self.text_predictor = TextPredictor(host.config.text_predictor, host.embedding, host.dim)
        self.text_predictor.upsample.requires_grad_(False)

    @staticmethod
    def default_ratio(*, paragraphs: bool) -> float:
        return RATIO

    def token_fertility(self, source: Encoding) -> Tensor:
        """The logit of Eq. 7, in float32."""
        with torch.autocast(source.tokens.device.type, enabled=False):
            states = source.memory.states.to(self.fertility_predictor.weight.dtype)
            return self.fertility_predictor(states)[..., 0].float()

    def fertility(self, source: Encoding) -> tuple[Tensor, Words]:
        """That logit, averaged over each word."""
        words = Words.of(compressible(source), self.opens[source.tokens], self.closes[source.tokens])
        return words.pool(self.token_fertility(source), "mean"), words

    def decode(self, source: Encoding, fertility: Tensor, keep: Tensor, most: int | None = None) -> Memory:
        """Eq. 9. Top-K has no gradient; scaling each kept word by its fertility gives the predictor one."""
        positions, mask = in_source_order(keep, most)
        inputs = source.embeddings.gather(1, positions[..., None].expand(-1, -1, source.embeddings.shape[2]))
        inputs = inputs * fertility.gather(1, positions)[..., None].sigmoid()
        states = self.decoder(self.from_host(inputs.to(source.embeddings.dtype)), mask, [source.memory])
        return Memory(self.to_host(states), mask)

    def forward(self, source: Encoding, ratio: float, compression: Tensor | None, encoder: nn.Module) -> Memory:
        fertility, words = self.fertility(source)
        # A premise and its hypothesis each have their own K.
        texts = [words] if source.texts is None else [words.within(source.texts == text) for text in (1, 2)]
        keep = torch.stack([top_words(fertility.detach(), text, text.budgets(ratio)) for text in texts]).any(0)
        most = max(budget(keep.shape[1], ratio), LONGEST_WORD) + LONGEST_WORD * (len(texts) - 1)
        return self.decode(source, fertility, keep, most)

    def explain(self, source: Encoding, ratio: float) -> Explanation:
        fertility, words = self.fertility(source)
        keep = top_words(fertility, words, words.budgets(ratio))[0]
        return Explanation(self.vocabulary, source.tokens[0, keep].tolist(), fertility[0], keep)

    def select(self, source: Encoding, ratio: float, *, paragraphs: bool = False) -> tuple[Tensor, Tensor]:
        fertility, words = self.fertility(source)
        chances = fertility.sigmoid() * (words.numbers > 0)
        count = (chances > WORTH_KEEPING).sum(1).clamp(min=1)
        if paragraphs:  # a summary holds so few of its words that none may be likely: keep as many as are expected
            count = torch.maximum(count, chances.sum(1).long())
        return fertility, top_words(fertility, words, torch.minimum(words.budgets(ratio), count))

    def enable_losses(self) -> None:
        if not self.only_scores:
            self.text_predictor.upsample.requires_grad_(True)

    def losses(self, source: Encoding, target: Tensor, kept: Tensor, smoothing: float) -> dict[str, Tensor]:
        """The two losses; and for the log, the number of words and of the pairs that CTC cannot align."""
        fertility, words = self.fertility(source)
        kept = F.pad(kept, (fertility.shape[1] - kept.shape[1], 0))  # the encoder may have put a prefix first
        errors = F.binary_cross_entropy_with_logits(fertility, kept.float(), reduction="none")
        losses = {"fertility": (errors * words.starts).sum(), "words": words.starts.sum()}
        if self.only_scores:
            return losses
        # Eq. 10 sums over all selections. As in Gu et al., the known one stands for them, filled up to K = |y|.
        keep = top_words(kept + fertility.detach().sigmoid(), words, is_text(target).sum(1))
        compression, unaligned = self.text_predictor.loss(self.decode(source, fertility, keep), target, smoothing)
        return losses | {"compression": compression, "unaligned": unaligned}
