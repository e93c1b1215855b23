import functools
from pathlib import Path

import pytest

import tc_fairseq

FORMATS = Path(__file__).resolve().parents[1] / "formats"


@pytest.fixture(scope="session")
def tiny():
    """Load one of the saved tiny models, which know a few animals and adjectives."""
    return functools.cache(lambda name, **options: tc_fairseq.load(FORMATS / name, **options))
