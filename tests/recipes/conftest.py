import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LONGEST = ("test_quickstart.py", "test_synthetic.py")


def pytest_collection_modifyitems(items):
    """These start first, one on each worker, so that neither is left to run alone at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture
def root():
    return ROOT


@pytest.fixture
def script(monkeypatch):
    """Import a script of the checkout as Python runs it: with its own folder on the path."""

    def load(path):
        monkeypatch.syspath_prepend(str((ROOT / path).parent))
        return importlib.import_module(Path(path).stem)

    return load


@pytest.fixture
def bash(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def run(*arguments):
        return subprocess.run(["bash", *map(str, arguments)], capture_output=True, text=True, timeout=1200)

    return run
