"""Settings and fixtures for all tests."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, max_examples=60, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real corpora, whose licences keep them out of the repository."""
    folder = Path(os.environ.get("TC_FAIRSEQ_DATA") or Path(__file__).resolve().parents[2] / "shared" / "data")
    if not folder.is_dir():
        pytest.skip(f"no real data at {folder}: set TC_FAIRSEQ_DATA")
    return folder


@pytest.fixture
def no_grad():
    import torch

    with torch.no_grad():
        yield
