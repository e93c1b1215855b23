"""Loader workers outlast an epoch, and change no batch."""

import pytest
from commands import train
from torch.utils.data import DataLoader

BY_EPOCH = ["--curriculum", 2, "--update-ordered-indices-seed", "--valid-subset", "train"]


@pytest.fixture
def starts(monkeypatch):
    """The workers of each start. Forked, they start at once."""
    found, start = [], DataLoader._get_iterator

    def counted(loader):
        if not loader.num_workers:
            return start(loader)
        loader.multiprocessing_context = "fork"
        found.append(start(loader))
        return found[-1]

    monkeypatch.setattr(DataLoader, "_get_iterator", counted)
    yield found
    for workers in found:  # which in a command end with its process
        workers._shutdown_workers()


@pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")
@pytest.mark.parametrize("more", [[], pytest.param(BY_EPOCH, marks=pytest.mark.slow)])
def test_workers_start_once_and_a_resumed_run_equals_an_unbroken_one(work, tmp_path, starts, more):
    def losses(folder, workers, updates):
        options = ["--max-tokens", 1024, "--num-workers", workers, *more]
        log = train(work / "translation", "transformer_bbf", tmp_path / folder, *options, updates=updates)
        return [(record["epoch"], record["loss"]) for record in log if "loss" in record]

    unbroken = losses("unbroken", 0, 20)
    first = losses("broken", 1, 7)
    assert unbroken[6][0] == unbroken[7][0] < unbroken[-1][0] - 1, "the break is within an epoch, and two more follow"
    assert first + losses("broken", 1, 20) == unbroken
    assert more or len(starts) == 4  # in each run, for training and for validation
