"""The manual's commands run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import TINY

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https://|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_commands_for_your_own_data_run(tmp_path):
    (tmp_path / "text").mkdir()
    sides = {"en": "the old cat sees dog", "de": "die alte Katze sieht Hund", "src": "a red fox runs", "tgt": "fox"}
    for side, text in sides.items():
        for split in ("train", "valid", "test"):
            (tmp_path / f"text/{split}.{side}").write_text("".join(f"{text} {n}\n" for n in range(11)))

    script = "".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/your-data.md").read_text(), re.DOTALL))
    tiny = " ".join(map(str, ["--max-update", 2, "--num-workers", 0, *TINY]))
    assert "--max-update 20000" in script
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script.replace("--max-update 20000", tiny)],
        cwd=tmp_path,
        env={**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    assert len(re.findall(r"^H-", result.stdout, re.MULTILINE)) == 2 * 11
    assert "Warning" not in result.stderr
