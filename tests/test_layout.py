"""Imports go only to lower floors, and the lowest ones stay light."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).resolve().parents[1] / "tc_fairseq"
FLOORS = [
    *("errors", "process", "files", "text", "corpora", "metrics", "reports"),
    *("nn", "search", "backbone", "networks", "checkpoints", "pretrained", "inference"),
    *("data", "models", "criterions", "optim", "tasks", "cli"),
]
FIRST_FLOOR_WITH = {"torch": "nn", "fairseq": "data"}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")


@pytest.mark.parametrize("path", sorted(PACKAGE.glob("*/**/*.py")), ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_go_down(path):
    floor = FLOORS.index(path.relative_to(PACKAGE).parts[0])
    for name in imports(path):
        needed = name[1] if name[0] == "tc_fairseq" and len(name) > 1 else FIRST_FLOOR_WITH.get(name[0], FLOORS[0])
        assert FLOORS.index(needed) <= floor, name


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("cli.main", "torch"),
        ("inference.model", "fairseq"),
        ("checkpoints.export", "fairseq"),
        ("tasks.plugin", "transformers"),
    ],
)
def test_start_up_skips_what_is_not_needed(module, absent):
    code = f"import sys, tc_fairseq.{module}; sys.exit({absent!r} in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
