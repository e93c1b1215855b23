"""The README's first command, for real."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_recipe_learns_its_grammar_and_its_models_serve_the_python_example(tmp_path, monkeypatch):
    work = tmp_path / "runs/synthetic"
    command = ["bash", ROOT / "examples/synthetic/run.sh", "--work", work]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "synthetic" in result.stdout

    scores = json.loads((work / "results.json").read_text())
    for system in ("compressor", "itc_compressor"):
        assert scores[system]["rouge1"] > 90 > 60 > scores[system]["lead_rouge1"]
    for system in ("plain", "bbf", "itc"):
        assert scores[system]["bleu"] > 80

    monkeypatch.chdir(tmp_path)
    shown = [line for line in (ROOT / "README.md").read_text().splitlines() if line.startswith("echo ")]
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    printed = subprocess.run(["bash", "-ec", "\n".join(shown)], capture_output=True, text=True, check=True)
    assert printed.stdout.count("\n") == 2 and "Warning" not in printed.stderr and Path("inside.html").exists()

    names = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/model-folders.md").read_text(), re.DOTALL)[0], names)
    assert names["translator"].translate(["The old dog sees a cat."]) == ["Der alte Hund sieht eine Katze."]
