"""fairseq's sentence pairs, with the further streams that our models read."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, LanguagePairDataset

from tc_fairseq.data.collating import collated
from tc_fairseq.data.pairs import TrainingPair
from tc_fairseq.data.streams import Stream
from tc_fairseq.nn.batches import padded
from tc_fairseq.text.vocabulary import EOS


class Corpus(BaseWrapperDataset):
    # Batches and noise are made anew for each epoch from its number, so a resumed run sees what an unbroken one does.
    can_reuse_epoch_itr_across_epochs = False

    def __init__(
        self,
        pairs: LanguagePairDataset,
        *,
        compressions: Stream | None = None,
        compression_pairs: Callable[[int, int], TrainingPair] | None = None,
        denoising: bool = False,  # whether `compression_pairs` replace `pairs`
    ) -> None:
        super().__init__(pairs)
        self.compressions, self.compression_pairs, self.denoising = compressions, compression_pairs, denoising
        self.epoch = 1
        if compressions is not None:  # so that the size filter sees a compression that is too long
            pairs.src_sizes = np.maximum(pairs.src_sizes, compressions.sizes)

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __getitem__(self, index: int) -> dict[str, Any]:
        item = self.dataset[index]
        if self.compression_pairs is not None:
            item["pair"] = pair = self.compression_pairs(int(index), self.epoch)
            if self.denoising:
                item["source"], item["target"] = (torch.tensor([*side, EOS]) for side in pair[:2])
        return item

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = collated(self.dataset, samples)
        if samples and self.compressions is not None:  # by id, since the stock collater sorts the rows
            rows = [self.compressions[index][:-1].tolist() for index in batch["id"].tolist()]
            batch["net_input"]["compression_tokens"] = padded(rows)
        if samples and self.compression_pairs is not None:
            by_id = {sample["id"]: sample["pair"] for sample in samples}
            sources, targets, kept, budgets = zip(*map(by_id.__getitem__, batch["id"].tolist()), strict=True)
            batch["net_input"]["budgets"] = torch.tensor(budgets)
            batch["compression_pairs"] = {
                "source": padded(sources),
                "target": padded(targets),
                "kept": padded(kept, end=0, fill=0),
            }
        return batch

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.dataset.num_tokens_vec(indices)

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> tuple[np.ndarray, list[int]]:
        return self.dataset.filter_indices_by_size(indices, max_sizes)

    def batch_by_size(self, indices: np.ndarray, *args: Any, **kwargs: Any) -> list[np.ndarray]:
        """fairseq-fixed drops a last batch whose size is not a multiple of 8. Put it back."""
        batches = list(self.dataset.batch_by_size(indices, *args, **kwargs)) if len(indices) else []
        rest = indices[sum(map(len, batches)) :]
        return [*batches, rest] if len(rest) else batches

    @property
    def src(self) -> Stream:
        return self.dataset.src

    @property
    def tgt(self) -> Stream | None:
        return self.dataset.tgt
