"""The manual's commands run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from commands import TINY
from reader_toys import save_encoder
from translators import ENGLISH, GERMAN, save_t5

import tc_fairseq
from tc_fairseq.files.lines import write_lines

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https://|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def run_section(page, heading, folder, replacements):
    """Run the page's shell blocks from that heading on."""
    text = (ROOT / "docs" / page).read_text().partition(heading)[2]
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    for old, new in replacements.items():
        assert old in script
        script = script.replace(old, new)
    result = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=folder,
        env={**os.environ, "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    return result


def test_the_commands_for_your_own_data_run(tmp_path):
    (tmp_path / "text").mkdir()
    sides = {"en": "the old cat sees dog", "de": "die alte Katze sieht Hund", "src": "a red fox runs", "tgt": "fox"}
    for side, text in sides.items():
        for split in ("train", "valid", "test"):
            (tmp_path / f"text/{split}.{side}").write_text("".join(f"{text} {n}\n" for n in range(11)))

    tiny = " ".join(map(str, ["--max-update", 2, "--num-workers", 0, *TINY]))
    result = run_section("your-data.md", "## Prepare", tmp_path, {"--max-update 20000": tiny})
    assert len(re.findall(r"^H-", result.stdout, re.MULTILINE)) == 2 * 11
    assert "Warning" not in result.stderr


@pytest.mark.slow
def test_the_commands_that_add_fusion_to_a_pretrained_translator_run(tmp_path):
    for folder in ("text", "t5"):
        (tmp_path / folder).mkdir()
    for split in ("train", "valid", "test"):
        write_lines(tmp_path / f"text/{split}.en", ENGLISH)
        write_lines(tmp_path / f"text/{split}.de", GERMAN)
    scorer = save_encoder(tmp_path / "scorer", head="AutoModelForTokenClassification")
    smaller = {
        "google-t5/t5-small": str(save_t5(tmp_path / "t5")),
        "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank": str(scorer),
        "--max-update 2000": "--max-update 1 --lr 0",
    }
    run_section("pretrained.md", "## Add the paper's fusion", tmp_path, smaller)
    aided, pretrained = (tc_fairseq.load(tmp_path / "models" / name) for name in ("bbf", "t5"))
    assert aided.compressor and aided.translate(ENGLISH) == pretrained.translate(ENGLISH)
