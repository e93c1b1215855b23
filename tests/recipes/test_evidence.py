"""The evidence recipe: what it would run, and one run at a tiny size."""

import json
import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
import torch
from commands import TINY

import tc_fairseq
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.networks.config import ModelConfig
from tc_fairseq.networks.seq2seq_spec import Seq2SeqSpec
from tc_fairseq.networks.spec import TRANSLATION
from tc_fairseq.text.vocabulary import SPECIAL_SYMBOLS, Vocabulary


@pytest.fixture
def recipe(bash, root):
    def run(*options):
        result = bash(root / "examples/evidence/run.sh", *options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def trainings(commands):
    tc_fairseq.register()
    from fairseq import options

    lines = [shlex.split(line)[1:] for line in commands.splitlines() if line.startswith("fairseq-train")]
    parsed = [options.parse_args_and_arch(options.get_training_parser(), words) for words in lines]
    return {args.save_dir.removeprefix("checkpoints/"): args for args in parsed}


def is_with(control, system, *more):
    """Whether one command is the other with `more` after the options of its row."""
    place = system.index("--compressor")
    return control == [*system[:place], *more, *system[place:]]


def test_the_test_set_is_read_only_on_request_and_the_main_systems_get_every_seed(recipe):
    commands = recipe("--dry-run")
    assert "test.en" not in commands and "test.en" in recipe("--dry-run", "--systems", "plain,test")
    later = {line.removeprefix("# models/") for line in commands.splitlines() if line.startswith("# models/")}
    assert {name for name in later if ".seed" in name} == {
        f"{s}.seed{n}" for s in ("plain", "bbf", "itc") for n in "23"
    }


@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
def test_the_wide_control_has_the_parameters_of_bbf(recipe, profile):
    found = trainings(recipe("--dry-run", "--profile", profile, "--seeds", "1", "--systems", "plain_wide,bbf_all"))
    vocabulary, counts = Vocabulary(SPECIAL_SYMBOLS), []
    for args in found.values():
        with torch.device("meta"):
            network = Seq2SeqSpec(TRANSLATION, ModelConfig.of(vars(args)), vocabulary, vocabulary).build()
        counts.append(sum(parameter.numel() for parameter in network.parameters()))
    assert counts[0] == pytest.approx(counts[1], rel=0.005)


@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
def test_a_control_differs_from_its_system_in_one_option_and_news_leaves_its_translator_frozen(recipe, profile):
    commands = recipe("--dry-run", "--profile", profile, "--seeds", "1", "--systems", "states,few,news")
    lines = [shlex.split(line) for line in commands.splitlines() if line.startswith("fairseq-train")]
    found = {words.pop(words.index("--save-dir") + 1).removeprefix("checkpoints/"): words for words in lines}
    for name in ("itc_pretrained{}", "itc_pretrained{}_5k", "t5_itc_pretrained{}"):
        assert is_with(found[name.format("_all")], found[name.format("")], "--compression-ratio", "1")
    assert is_with(found["itc_pretrained_random"], found["itc_pretrained"], "--random-words")
    assert {name for name in found if "--freeze-pretrained" in found[name]} == {n for n in found if n.startswith("t5")}
    assert "test.en" not in commands


def test_the_users_compressor_replaces_bart(recipe):
    commands = recipe("--dry-run", "--systems", "bbf,etc_joint", "--compressor", "my/compressor")
    assert "my/compressor -o models/compressor" in commands and "google_compression/run.sh" not in commands


def test_the_recipe_runs_to_its_tables(recipe, tmp_path):
    data, work = tmp_path / "my data", tmp_path / "my work"
    (data / "multi30k").mkdir(parents=True)
    (data / "google_compression/cased").mkdir(parents=True)
    texts = {
        "en": "The old cat sees a dog",
        "de": "Die alte Katze",
        "fr": "Le vieux chat",
        "src": "A fox",
        "tgt": "fox",
    }
    for side, text in texts.items():
        names = ("multi30k/train", "multi30k/val", "multi30k/test_2016_flickr")
        if side in ("src", "tgt"):
            names = [f"google_compression/cased/{split}" for split in ("train", "valid", "test")]
        for name in names:
            write_lines(data / f"{name}.{side}", [f"{text} {'and one ' * n}in {name[-3:]}." for n in range(3)])
    (profile := tmp_path / "tiny.sh").write_text(
        f'source "$ROOT/scripts/profiles/cpu.sh"\nMODEL=({shlex.join(map(str, TINY))})\nEVIDENCE+=(--max-update 2)\n'
    )
    run = partial(recipe, "--data", data, "--work", work, "--profile", profile, "--seeds", 1, "--systems")
    with ThreadPoolExecutor() as pool:
        printed = "".join(pool.map(run, ["plain_fr,test", "bef_oracle,test"]))
    assert len(re.findall(r"^bin/translation +\d+ s$", printed, re.MULTILINE)) == 1

    results = json.loads((work / "results.json").read_text())
    assert {"bleu", "valid_bleu", "swapped", "valid_swapped", "loss", "parameters"} <= results["bef_oracle"].keys()
    assert results["plain_fr"]["updates"] == 2 and "swapped" not in results["plain_fr"]
    first, *rest = read_lines(work / "short/lost/test")
    assert list(read_lines(work / "short/lost/test.swapped")) == [*rest, first]
    assert "chat" in (work / "bin/french/dict.fr.txt").read_text()
