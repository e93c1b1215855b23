import functools

import pytest
from commands import tc
from reader_toys import MANNERS, save_encoder, train_reader, write_sets


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """The folder of a tiny encoder of any kind."""

    @functools.cache
    def saved(kind="bert", **options):
        return save_encoder(tmp_path_factory.mktemp(kind), kind, **options)

    return saved


@pytest.fixture(scope="session")
def sets(tmp_path_factory):
    return write_sets(tmp_path_factory.mktemp("sets"))


@pytest.fixture(scope="session")
def trained(tmp_path_factory, encoder, sets):
    """The model folder of a reader that has learned its toy task. Its checkpoints lie beside it."""

    @functools.cache
    def folder(task, manner="none"):
        work, verifier = tmp_path_factory.mktemp(task), ["--verifier"] * (task == "span_reading")
        train_reader(sets, task, work / "checkpoints", "--encoder", encoder(), *MANNERS[manner], *verifier, updates=70)
        tc("export", work / "checkpoints", "-o", work / "model")
        return work / "model"

    return folder
