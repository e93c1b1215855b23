"""Loader workers that outlast an epoch. fairseq keeps them only along with the first epoch's batches."""

from typing import Any

from fairseq.data.iterators import EpochBatchIterator


class KeptWorkers(EpochBatchIterator):
    """One epoch's `batches`, loaded by the workers of an `earlier` epoch of the same data set, if that has ended."""

    def __init__(self, batches: EpochBatchIterator, earlier: KeptWorkers | None) -> None:
        self.__dict__.update(vars(batches))
        self.dataloader: Any = earlier.dataloader if earlier and earlier.next_epoch_idx > earlier.epoch else None

    def _get_iterator_for_epoch(self, epoch: int, shuffle: bool, **options: Any) -> Any:
        if self.dataloader is not None:  # its sampler is in this process, and hands the workers each batch's indices
            sampler = self.epoch_batch_sampler = self.dataloader.batch_sampler
            sampler.ordered_batches, sampler.shuffle = self.ordered_batches, shuffle
        return super()._get_iterator_for_epoch(epoch, shuffle, **options)
