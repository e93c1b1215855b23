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
        ("synthetic", [], {"compressor", "plain", "bbf", "itc_compressor", "itc", "plain_short", "bbf_oracle"}),
        ("synthetic", ["--systems", "oracles"], {"plain_short", "bef_oracle", "bdf_oracle", "bbf_oracle"}),
        ("synthetic", ["--systems", "itc"], {"itc_compressor", "itc"}),
        ("multi30k", [], {"compressor", "plain", "bbf"}),
        ("multi30k", ["--systems", "etc_joint"], {"compressor", "etc_joint"}),
        ("multi30k", ["--systems", "plain", "--seeds", "3,4"], {"plain", "plain.seed4"}),
    ],
)
def test_a_system_brings_what_it_depends_on_and_no_more(dry_run, recipe, options, models):
    assert exported(dry_run(recipe, *options)) == models


@pytest.mark.parametrize("arguments", [["synthetic"], ["multi30k", "--systems", EVERY_SYSTEM]])
def test_subwords_and_dictionaries_come_from_training_text_only(dry_run, arguments):
    learners = [words for words in dry_run(*arguments) if "learn" in words or words[0] == "cat"]
    assert learners
    assert not [word for words in learners for word in words if re.search("valid|test", word)]


def test_paths_with_spaces_stay_whole(dry_run, tmp_path):
    for corpus in ("multi30k", "google_compression"):
        (tmp_path / "my data" / corpus).mkdir(parents=True)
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


@pytest.mark.parametrize(
    ("recipe", "held", "downloads"),
    [
        ("wmt14_en_de", ["wmt"], {"downloads/google", "downloads/news_crawl"}),
        ("wmt14_en_de", ["gigaword", "news_crawl"], {"downloads/wmt"}),
        ("iwslt15", ["iwslt", "gigaword"], {"downloads/wmt", "downloads/news_crawl"}),
        ("gigaword", ["gigaword"], {"downloads/news_crawl"}),
        ("multi30k", ["multi30k"], {"downloads/google"}),
        ("squad", ["cnndm"], {"download"}),
        ("squad", ["cnndm", "squad2"], set()),
    ],
)
def test_only_what_the_data_lacks_is_downloaded(dry_run, tmp_path, recipe, held, downloads):
    for corpus in held:
        (tmp_path / corpus).mkdir()
    commands = dry_run(recipe, "--profile", "paper", "--data", tmp_path)
    steps = [words[3:5] for words in commands if words[:3] == ["python3", "-m", "tc_fairseq.corpora"]]
    assert {output for step, output in steps if step.startswith("download")} == downloads


def test_two_corpora_from_two_places_are_read_side_by_side(bash, root, tmp_path):
    for folder in ("my data/a", "downloads/b"):
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "file").write_text(f"{folder}\n")
    setting = 'source "$0/scripts/lib.sh"; DRY_RUN=""; cd "$1"; corpus() { cat "$3"/{a,b}/file; }'
    twice = 'for _ in 1 2; do two_corpora text "$1/my data/a" downloads/b step; done'
    assert bash("-c", f"{setting}; {twice}", root, tmp_path).stdout == 2 * "my data/a\ndownloads/b\n"


@pytest.mark.parametrize(("profile", "covered"), [("cpu", set()), ("paper", {"compressor", "compressor_supervised"})])
def test_only_the_papers_etc_compressors_get_its_coverage_penalty(dry_run, profile, covered):
    systems = "compressor,compressor_supervised,compressor_asides,itc_compressor"
    commands = [
        words for words in dry_run("gigaword", "--profile", profile, "--systems", systems) if "--coverage" in words
    ]
    assert exported(commands) == covered and all(value(words, "--coverage") == "0.2" for words in commands)
