import itertools

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.inference.streaming import WINDOW_BATCHES, in_batches


def run(work, items, batch_size, batch_tokens=20):
    return in_batches(work, items, length=len, batch_size=batch_size, batch_tokens=batch_tokens, workers=2)


@given(st.lists(st.text(max_size=30), max_size=150), st.integers(1, 5))
def test_results_come_in_order_from_batches_within_both_limits(items, batch_size):
    def work(batch):
        assert len(batch) == 1 or (len(batch) <= batch_size and len(batch) * max(map(len, batch)) <= 20)
        return [item.upper() for item in batch]

    assert list(run(work, items, batch_size)) == [item.upper() for item in items]


@pytest.mark.parametrize(("batch_size", "ahead"), [(1, 1), (4, 2 * 4 * WINDOW_BATCHES)])
def test_reads_only_a_bounded_way_ahead(batch_size, ahead):
    numbers = itertools.count()
    assert next(run(list, map(str, numbers), batch_size)) == "0"
    assert next(numbers) <= ahead


def test_a_failure_reaches_the_caller_and_leaves_torchs_threads_as_they_were():
    threads = torch.get_num_threads()
    with pytest.raises(ZeroDivisionError):
        list(run(lambda batch: 1 / 0, ["a", "b", "c"], 2))
    assert torch.get_num_threads() == threads
