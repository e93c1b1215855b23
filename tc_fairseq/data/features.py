"""A reader's features, batched by length."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import FairseqDataset

from tc_fairseq.data.pairs import TrainingPair
from tc_fairseq.networks.readers.rows import Chunk, Feature, collated, first_text, stacked
from tc_fairseq.networks.readers.tokenizer import Tokenizer
from tc_fairseq.nn.batches import padded
from tc_fairseq.text.vocabulary import EOS


class TokenStream(list[np.ndarray]):
    """Texts in the form of a fairseq stream: with EOS at their ends, and no other id that fairseq reserves."""

    def __init__(self, texts: Sequence[np.ndarray]) -> None:
        super().__init__(np.array([*ids[ids > EOS], EOS], dtype=np.int64) for ids in texts)
        self.sizes = np.array([len(ids) for ids in self])


class Features(FairseqDataset):
    # Batches and noise are made anew for each epoch from its number, so a resumed run sees what an unbroken one does.
    can_reuse_epoch_itr_across_epochs = False

    def __init__(
        self,
        features: Sequence[Feature],  # none in ITC's first stage, which has only training pairs
        sizes: np.ndarray,
        tokenizer: Tokenizer,
        padding: int,
        compression_pairs: Callable[[int, int], TrainingPair] | None = None,
    ) -> None:
        self.features, self.sizes, self.compression_pairs = features, sizes, compression_pairs
        self.tokenizer, self.padding = tokenizer, padding
        self.epoch = 1

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> tuple[Feature | None, TrainingPair | None]:
        feature = self.features[index] if self.features else None
        pair = self.compression_pairs(int(index), self.epoch) if self.compression_pairs else None
        return feature, pair

    def collater(self, samples: list[tuple[Feature, TrainingPair]]) -> dict[str, Any]:
        if not samples:
            return {}
        features, compression_pairs = zip(*samples, strict=True)
        batch: dict[str, Any] = {"nsentences": len(samples), "net_input": {}, "target": None}
        if self.compression_pairs:
            batch["compression_pairs"] = self._collated_pairs(compression_pairs)
            batch["ntokens"] = max(1, sum(len(pair.target) for pair in compression_pairs))
        if self.features:
            batch["net_input"] = collated(features, self.padding)
            batch["target"] = torch.tensor([feature.target for feature in features])
            batch["ntokens"] = int(batch["net_input"]["rows"]["mask"].sum())
        return batch

    def _collated_pairs(self, compression_pairs: Sequence[TrainingPair]) -> dict[str, Any]:
        rows = [self.tokenizer.row([Chunk(np.array(pair.source, dtype=int), text=1)]) for pair in compression_pairs]
        source = stacked(rows, self.padding)
        kept = torch.zeros_like(source["ids"])
        for flags, row, pair in zip(kept, rows, compression_pairs, strict=True):
            flags[first_text(row)] = torch.tensor(pair.kept)
        return {"source": source, "target": padded([pair.target for pair in compression_pairs]), "kept": kept}

    def num_tokens(self, index: int) -> int:
        return self.sizes[index]

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        shuffled = np.random.permutation(len(self))  # fairseq has seeded NumPy
        return shuffled[np.argsort(self.sizes[shuffled], kind="stable")]

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> tuple[np.ndarray, list[int]]:
        return indices, []

    def batch_by_size(self, indices: np.ndarray, max_tokens: int | None = None, **options: Any) -> list[np.ndarray]:
        """A feature over --max-tokens is a batch of its own. With any multiple but 1, fairseq-fixed would drop rows."""
        fitting = int((self.sizes <= (max_tokens or np.inf)).sum())
        options["required_batch_size_multiple"] = 1
        batches = super().batch_by_size(indices[:fitting], max_tokens, **options) if fitting else []
        return [*batches, *indices[fitting:, None]]
