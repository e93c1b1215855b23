"""What reads the fused memory: pointers to a span (Eq. 14), or a classifier of the first token (Eq. 15)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.networks.readers.rows import Rows

Logits = tuple[Tensor, ...]  # each with one entry for each row


class Projection(nn.Module):
    """A linear layer that stays in float32 under every precision: its few outputs are ranked, and must not tie."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(outputs, inputs).normal_(std=0.02))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, enabled=False):
            return F.linear(x.float(), self.weight.float(), self.bias.float())


def _judged(logits: Tensor, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """Each feature's cross-entropy, smoothed over the unmasked classes, and whether its best class is right."""
    log_probs, allowed = logits.log_softmax(1), logits != -torch.inf
    spread = -log_probs.masked_fill(~allowed, 0).sum(1) / allowed.sum(1)
    return torch.lerp(F.nll_loss(log_probs, target, reduction="none"), spread, smoothing), logits.argmax(1) == target


class Head(nn.Module):
    def loss(self, logits: Logits, rows: Rows, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
        """Return each feature's loss, and whether it is right."""
        raise NotImplementedError


class SpanHead(Head):
    """Start and end logits, and the verifier's two. A window without the answer points at its first token."""

    def __init__(self, dim: int, *, verifier: bool) -> None:
        super().__init__()
        self.span = Projection(dim, 2)
        self.verifier = Projection(dim, 2) if verifier else None

    def forward(self, states: Tensor) -> Logits:
        pointers = self.span(states).unbind(2)
        return pointers if self.verifier is None else (*pointers, self.verifier(states[:, 0]))

    def loss(self, logits: Logits, rows: Rows, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
        outside = F.pad(rows["texts"][:, 1:] == 0, (1, 0), value=False)
        starts, ends, *verdicts = logits
        start, start_right = _judged(starts.masked_fill(outside, -torch.inf), target[:, 0], smoothing)
        end, end_right = _judged(ends.masked_fill(outside, -torch.inf), target[:, 1], smoothing)
        verified = [_judged(verdict, (target[:, 0] == 0).long(), smoothing)[0] for verdict in verdicts]
        return torch.stack([start, end, *verified]).mean(0), start_right & end_right


class Classifier(Head):
    """The encoder's own pooler, moved to after the fusion, and a projection."""

    def __init__(self, dim: int, classes: int, dropout: float) -> None:
        super().__init__()
        self.pooler, self.dropout, self.output = Projection(dim, dim), nn.Dropout(dropout), Projection(dim, classes)

    def forward(self, states: Tensor) -> Logits:
        return (self.output(self.dropout(self.pooler(states[:, 0]).tanh())),)

    def loss(self, logits: Logits, rows: Rows, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
        return _judged(logits[0], target[:, 0], smoothing)


class ChoiceHead(Classifier):
    """One score for each option's row. The rows of a question compete."""

    def __init__(self, dim: int, dropout: float) -> None:
        super().__init__(dim, 1, dropout)

    def loss(self, logits: Logits, rows: Rows, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
        by_question = list(logits[0][:, 0].split(rows["features"].bincount().tolist()))
        scores = nn.utils.rnn.pad_sequence(by_question, batch_first=True, padding_value=-torch.inf)
        return _judged(scores, target[:, 0], smoothing)
