"""The README's first screen, for real."""

import os
import re
import shlex
import shutil
from pathlib import Path

import pytest
from commands import tc

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
from tc_fairseq.metrics.bleu import chrf
from tc_fairseq.pretrained.hugging_face import Repository

ROOT = Path(__file__).resolve().parents[2]
RECIPE = ROOT / "examples/quickstart"


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A folder to run in, whose 3 GB are removed afterwards."""
    try:
        Repository("google-t5/t5-small").file("config.json")
    except UserError as error:
        (pytest.fail if os.environ.get("TC_FAIRSEQ_NEEDS_HUB") else pytest.skip)(str(error))
    monkeypatch.chdir(tmp_path)
    yield
    shutil.rmtree(tmp_path / "runs", ignore_errors=True)


def shown(text):
    """{source: (backbone, translation)}"""
    found = re.findall(r"^source +(.+)\nbackbone +(.+)\ntranslation +(.+)$", text, re.MULTILINE)
    return {source: rest for source, *rest in found}


def test_it_prints_what_the_readme_shows_and_its_folders_serve_the_manual(bash, checkout):
    result = bash(RECIPE / "run.sh", "--work", "runs/quickstart")
    assert result.returncode == 0, result.stdout + result.stderr
    assert "Warning" not in result.stderr
    assert "Zentralbank" in Path(re.search(r"/\S+\.html", result.stdout)[0]).read_text()

    readme = (ROOT / "README.md").read_text()
    printed, promised = shown(result.stdout), shown(readme)
    assert list(printed) == list(read_lines(RECIPE / "news.en")) and promised
    for source, (backbone, translation) in promised.items():
        assert printed[source][0] == backbone
        assert chrf([printed[source][1]], [translation]) > 70  # another processor trains other weights

    written = {}
    for sentence, command in re.findall(r'^echo "(.+)" \| tc-fairseq (.+)$', readme, re.MULTILINE):
        written[command.split()[0]] = tc(*shlex.split(command), stdin=sentence)
    assert {"museum"} < set(re.findall(r"\w+", written["compress"][0])) < set(re.findall(r"\w+", sentence))
    assert "Museum" in written["translate"][0] and "wieder" in written["translate"][0]
    assert "wieder" in Path("inside.html").read_text()

    names = {}
    exec(re.findall(r"```python\n(.*?)```", (ROOT / "docs/model-folders.md").read_text(), re.DOTALL)[0], names)
    assert names["translator"].translate(["The old dog sees a cat."]) == ["Der alte Hund sieht eine Katze."]


def test_without_the_hub_it_points_to_the_recipe_that_needs_none(bash, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    result = bash(RECIPE / "run.sh", "--work", tmp_path / "work")
    assert result.returncode == 1 and "hub cannot be reached" in result.stderr
    assert "examples/synthetic/run.sh" in result.stderr.splitlines()[-1]


def test_the_work_folder_of_version_0_3_is_refused_whole(bash, tmp_path):
    (stamp := tmp_path / "stamps/text").mkdir(parents=True)
    (stamp / "done").touch()
    result = bash(RECIPE / "run.sh", "--work", tmp_path)
    assert (result.returncode, result.stdout) == (1, "") and "Remove it" in result.stderr


def test_the_sentences_that_it_shows_are_not_among_its_pairs():
    english, _ = zip(*(line.split("\t") for line in (RECIPE / "pairs.tsv").read_text().splitlines()), strict=True)
    sentences = [*english, *read_lines(RECIPE / "news.en")]
    assert len(set(sentences)) == len(sentences)
