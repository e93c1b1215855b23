import re
import shlex

import pytest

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
