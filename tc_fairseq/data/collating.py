"""fairseq's batch of sentence pairs, in a few tensor operations. Row by row, it takes longer than a GPU's update."""

from typing import Any

import torch
from fairseq.data import LanguagePairDataset
from torch import Tensor

from tc_fairseq.text.vocabulary import PAD


def collated(pairs: LanguagePairDataset, samples: list[dict[str, Any]]) -> dict[str, Any]:
    if not samples or samples[0].keys() & {"alignment", "constraints"} or samples[0]["target"] is None:
        return pairs.collater(samples)
    source_lengths, order = torch.tensor([sample["source"].numel() for sample in samples]).sort(descending=True)
    samples = [samples[index] for index in order.tolist()]
    target_lengths = torch.tensor([sample["target"].numel() for sample in samples])
    sources, targets = (torch.cat([sample[side] for sample in samples]) for side in ("source", "target"))

    def padded(tokens: Tensor, lengths: Tensor, left: bool) -> Tensor:
        longest = int(lengths.max())
        real = torch.arange(longest + -longest % pairs.pad_to_multiple) < lengths[:, None]
        return torch.full(real.shape, PAD).masked_scatter_(real.flip(1) if left else real, tokens)

    return {
        "id": torch.tensor([sample["id"] for sample in samples]),
        "nsentences": len(samples),
        "ntokens": len(targets),
        "net_input": {
            "src_tokens": padded(sources, source_lengths, pairs.left_pad_source),
            "src_lengths": source_lengths,
            # Every target ends with EOS, so rolling them all by one token puts an EOS before each.
            "prev_output_tokens": padded(targets.roll(1), target_lengths, pairs.left_pad_target),
        },
        "target": padded(targets, target_lengths, pairs.left_pad_target),
    }
