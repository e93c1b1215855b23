"""ITC's optional text predictor (Eq. 10): from the NAT decoder's states to a compression."""

from itertools import groupby

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.nn.batches import is_text
from tc_fairseq.nn.loss import smoothed_cross_entropy
from tc_fairseq.nn.memory import Memory
from tc_fairseq.nn.transformer import output_projection
from tc_fairseq.text.vocabulary import BOS, EOS, PAD

BLANK = BOS  # which no compression holds


class TextPredictor(nn.Module):
    """With `cross_entropy`, each kept token writes one token. With `ctc` it has two slots, and writes 0, 1 or 2."""

    def __init__(self, kind: str, embedding: nn.Embedding, host_dim: int) -> None:
        super().__init__()
        self.slots = 2 if kind == "ctc" else 1
        self.upsample = nn.Linear(host_dim, self.slots * embedding.embedding_dim)
        self.output = output_projection(embedding, tied=True)

    def _slots(self, backbone: Memory) -> Memory:
        states = self.upsample(backbone.states).unflatten(2, (self.slots, -1)).flatten(1, 2)
        return Memory(states, backbone.mask.repeat_interleave(self.slots, dim=1))

    def loss(self, backbone: Memory, target: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
        """Return the summed loss on a right-padded target, and how many pairs cannot be aligned and are left out."""
        states, mask, _ = self._slots(backbone)
        real = is_text(target)
        if self.slots == 1:
            target = F.pad(target.masked_fill(~real, PAD), (0, mask.shape[1] - target.shape[1]), value=PAD)
            loss, _ = smoothed_cross_entropy(states, self.output.weight, target.masked_fill(~mask, PAD), smoothing)
            return loss, torch.zeros((), device=loss.device)

        lengths, slots = real.sum(1), mask.sum(1)
        repeats = ((target[:, 1:] == target[:, :-1]) & real[:, 1:]).sum(1)  # each needs a blank in between
        log_probs, labels = _own_columns(self.output(states).log_softmax(-1, dtype=torch.float32), target)
        loss = F.ctc_loss(log_probs.transpose(0, 1), labels, slots, lengths, reduction="sum", zero_infinity=True)
        return loss, (lengths + repeats > slots).sum()

    def forward(self, backbone: Memory) -> list[list[tuple[int, float]]]:
        """Each sentence's most likely tokens, with their log-probabilities."""
        states, mask, _ = self._slots(backbone)
        log_probs = self.output(states[mask]).log_softmax(-1, dtype=torch.float32)
        best = log_probs.max(-1)
        slots = iter(zip(best.indices.tolist(), best.values.tolist(), strict=True))
        written = [[next(slots) for _ in range(count)] for count in mask.sum(1).tolist()]
        if self.slots > 1:
            written = [[next(run) for _, run in groupby(row, key=lambda slot: slot[0])] for row in written]
        return [[slot for slot in row if slot[0] > EOS] for row in written]


def _own_columns(log_probs: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
    """Shrink each sentence's vocabulary to the blank and its target's tokens: torch's CTC visits every column.

    The last column holds the remaining probability, since that CTC assumes that each slot's columns sum to 1.
    """
    first = (target[:, :, None] == target[:, None, :]).to(torch.uint8).argmax(2)  # where each token first occurs
    is_first = (first == torch.arange(target.shape[1], device=target.device)) & is_text(target)
    columns = F.pad(target, (1, 0), value=BLANK)[:, None].expand(-1, log_probs.shape[1], -1)
    own = log_probs.gather(2, columns).masked_fill(~F.pad(is_first, (1, 0), value=True)[:, None], -1e4)
    rest = (1 - own.exp().sum(2, keepdim=True)).clamp(min=1e-6).log()
    return torch.cat([own, rest], dim=2), first + 1
