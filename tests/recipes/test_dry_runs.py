import re
import shlex
import shutil
from pathlib import Path

import pytest

from tc_fairseq.reports.systems import Systems
from tc_fairseq.text.baselines import BASELINES

EXAMPLES = Path(__file__).parents[2] / "examples"
EVERY_SYSTEM = "compressor,itc_compressor,plain,bef,bdf,bbf,itc,etc_joint"


@pytest.fixture
def dry_run(bash, root, tmp_path):
    """The commands of a recipe, each as a list of words."""

    def commands(recipe, *options):
        result = bash(root / "examples" / recipe / "run.sh", "--dry-run", "--work", tmp_path / "my work", *options)
        assert result.returncode == 0, result.stderr
        assert not (tmp_path / "my work").exists()
        return [shlex.split(line) for line in result.stdout.splitlines() if not line.startswith("#")]

    return commands


def value(command, option):
    return command[command.index(option) + 1]


def exported(commands):
    return {value(words, "-o").removeprefix("models/") for words in commands if words[:2] == ["tc-fairseq", "export"]}


@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
def test_every_profile_builds_every_system(dry_run, profile):
    assert exported(dry_run("multi30k", "--profile", profile, "--systems", EVERY_SYSTEM)) == {*EVERY_SYSTEM.split(",")}


@pytest.mark.parametrize(
    ("recipe", "options", "models"),
    [
        ("quickstart", [], {"compressor", "plain", "bbf", "itc_compressor", "itc"}),
        ("quickstart", ["--systems", "itc"], {"itc_compressor", "itc"}),
        ("multi30k", [], {"compressor", "plain", "bbf"}),
        ("multi30k", ["--systems", "etc_joint"], {"compressor", "etc_joint"}),
        ("multi30k", ["--systems", "plain", "--seeds", "3,4"], {"plain", "plain.seed4"}),
    ],
)
def test_a_system_brings_what_it_depends_on_and_no_more(dry_run, recipe, options, models):
    assert exported(dry_run(recipe, *options)) == models


@pytest.mark.parametrize("arguments", [["quickstart"], ["multi30k", "--systems", EVERY_SYSTEM]])
def test_subwords_and_dictionaries_come_from_training_text_only(dry_run, arguments):
    learners = [words for words in dry_run(*arguments) if "learn" in words or words[0] == "cat"]
    assert learners
    assert not [word for words in learners for word in words if re.search("valid|test", word)]


def test_paths_with_spaces_stay_whole(dry_run, tmp_path):
    (tmp_path / "my data").mkdir()
    commands = dry_run("multi30k", "--data", tmp_path / "my data")
    assert commands[0] == ["cd", str(tmp_path / "my work")]
    assert [words[-1] for words in commands if "multi30k-german" in words] == [str(tmp_path / "my data")]
    assert not [words for words in commands if "download" in words]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--systems", "plain,bfb"], "no system 'bfb'"),
        (["--profile", "tpu"], "no profile 'tpu'"),
        (["--seeds", "one"], "whole numbers"),
        (["--data", "no such folder"], "not a folder"),
        (["--work"], "--work needs a value"),
        (["--fast"], "unknown option --fast"),
    ],
)
def test_a_bad_option_is_named(bash, root, options, message):
    result = bash(root / "examples/multi30k/run.sh", "--dry-run", *options)
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr


def test_an_edited_copy_of_a_profile_of_version_0_3_0_still_works(dry_run, tmp_path):
    """Such a copy sets the first values itself, and sources the others from three files, which derive some from it."""
    (profile := tmp_path / "mine.sh").write_text(
        "ETC_SUPERVISED=(--max-update 77)\n"
        'source "$ROOT/scripts/profiles/translation/paper.sh"\n'
        'source "$ROOT/scripts/profiles/compression/paper.sh"\n'
        'source "$ROOT/scripts/profiles/readers/gpu.sh"\n'
    )

    def training(recipe, system):
        commands = dry_run(recipe, "--profile", profile, "--systems", system)
        return next(words for words in commands if words[0] == "fairseq-train")

    assert value(training("gigaword", "compressor_supervised"), "--max-update") == "77"
    assert value(training("gigaword", "compressor_unsupervised"), "--arch") == "etc_compressor_bart_large"
    assert value(training("squad", "plain"), "--max-update") == "4000"


def test_a_new_row_is_a_new_system(bash, root, tmp_path):
    shutil.copytree(root / "scripts", tmp_path / "scripts")
    recipe = shutil.copytree(root / "examples/multi30k", tmp_path / "examples/multi30k")
    with (recipe / "systems.txt").open("a") as table:
        table.write("bdf_lead | transformer_bdf | lead | | plain\n")
    commands = bash(recipe / "run.sh", "--dry-run", "--systems", "bdf_lead").stdout
    assert "compress lead -i text/translation/train.en" in commands and "-o translations/bdf_lead" in commands
    assert Systems(recipe)["bdf_lead"]["baseline"] == "plain"


@pytest.mark.parametrize("table", sorted(EXAMPLES.glob("*/systems.txt")), ids=lambda table: table.parent.name)
def test_a_row_names_only_systems_that_exist(table):
    rows = Systems(table.parent).rows
    named = {row[column] for row in rows.values() for column in ("baseline", "start", "compressor") if column in row}
    assert rows and named <= {*rows, *BASELINES}
