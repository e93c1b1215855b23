"""The readers' recipes: their commands under each profile, and a real run, shrunk."""

import json
import random
import shlex

import pytest
import reader_toys as toys


def commands_of(bash, root, recipe, *options):
    result = bash(root / "examples" / recipe / "run.sh", "--dry-run", *options)
    assert result.returncode == 0, result.stderr
    return [shlex.split(line) for line in result.stdout.splitlines() if not line.startswith("#")]


def trainings(commands):
    """{name: {option: its last value}}"""
    options = [dict(zip(words, [*words[1:], ""], strict=True)) for words in commands if "fairseq-train" in words]
    return {each["--save-dir"].removeprefix("checkpoints/"): each for each in options}


@pytest.mark.parametrize("profile", ["cpu", "gpu", "paper"])
@pytest.mark.parametrize(
    ("recipe", "task"), [("squad", "span_reading"), ("race", "choice_reading"), ("nli", "entailment")]
)
def test_every_profile_trains_every_manner(bash, root, recipe, task, profile):
    found = trainings(commands_of(bash, root, recipe, "--profile", profile))
    assert {
        name: (options["--task"], options.get("--manner"))
        for name, options in found.items()
        if not name.startswith("itc_compressor")
    } == {
        "plain": (task, None),
        "bef": (task, "etc_pipeline"),
        "itc": (task, "itc"),
    }


def test_a_system_s_suffixes_choose_its_encoder_verifier_and_length(bash, root):
    options = ["--profile", "paper", "--systems", "itc_bert_verifier,bef_verifier_256", "--seeds", "1,2"]
    found = trainings(commands_of(bash, root, "squad", *options))
    assert found["itc_bert_verifier.seed2"]["--warm-start"] == "models/itc_compressor_bert"
    assert (
        found["itc_compressor_bert"]["--warm-start"] == "checkpoints/itc_compressor_bert.denoising/checkpoint_last.pt"
    )
    assert found["itc_compressor_bert"]["--encoder"] == "google-bert/bert-large-uncased"
    assert [found[name]["--max-seq-len"] for name in ("itc_bert_verifier", "bef_verifier_256")] == ["512", "256"]
    assert "--verifier" in found["bef_verifier_256"]


def test_on_a_cpu_each_race_reader_starts_from_its_like_in_the_nli_recipe(bash, root):
    commands = commands_of(bash, root, "race", "--systems", "itc_256,plain_bert")
    assert [options["--warm-start"] for options in trainings(commands).values()] == [
        "nli/models/itc",
        "nli/models/plain_bert",
    ]
    assert [words[words.index("--systems") + 1] for words in commands if words[0] == "bash"] == ["itc", "plain_bert"]


def test_squad_from_data_to_table(bash, root, tmp_path):
    rng = random.Random(1)
    for name, count in (("train-v2.0.json", 200), ("dev-v2.0.json", 30)):
        toys.write_json_lines(tmp_path / "squad2" / name, toys.squad(rng, count))
    (tmp_path / "tiny.sh").write_text(
        f'source "$ROOT/scripts/profiles/cpu.sh"; ALBERT={toys.save_encoder(tmp_path / "encoder")}\n'
        "SQUAD_SIZES=(0 20 0) SQUAD=(--max-update 70 --batch-size 16 --lr 1e-2)"
    )
    options = ["--profile", tmp_path / "tiny.sh", "--data", tmp_path, "--work", tmp_path / "work", "--systems", "plain"]
    result = bash(root / "examples/squad/run.sh", *options)
    assert result.returncode == 0, result.stderr
    row = json.loads((tmp_path / "work/results.json").read_text())["plain"]
    assert min(row["f1"], row["squad_untuned_f1"]) > 80
    assert row["total"] == 30


@pytest.mark.parametrize(("recipe", "folder"), [("squad", "squad2"), ("race", "race")])
def test_a_corpus_that_only_the_user_can_give_is_missed_before_any_step(bash, root, tmp_path, recipe, folder):
    (tmp_path / folder).mkdir()
    options = ["--data", tmp_path, "--work", tmp_path / "work", "--systems", "plain,bef"]
    result = bash(root / "examples" / recipe / "run.sh", *options)
    assert result.returncode == 1 and "terms of cnndm" in result.stderr
    assert not list(tmp_path.glob("work/*"))


@pytest.mark.parametrize(("nodes", "gpus"), [(1, 1), (1, 8), (4, 8)])
def test_any_number_of_gpus_trains_a_reader_with_the_same_batch(bash, root, monkeypatch, nodes, gpus):
    monkeypatch.setenv("NODES", str(nodes))
    monkeypatch.setenv("GPUS", str(gpus))
    found = trainings(commands_of(bash, root, "squad", "--profile", "paper", "--systems", "itc"))
    for name, unit, batch in (("itc", "--batch-size", 64), ("itc_compressor", "--max-tokens", 32 * 1024)):
        assert nodes * gpus * int(found[name]["--update-freq"]) * int(found[name][unit]) == batch


@pytest.mark.parametrize(("profile", "system"), [("cpu", "itc_pretrained"), ("paper", "compressor")])
def test_only_the_papers_profile_compresses_premises_with_bart(bash, root, profile, system):
    commands = commands_of(bash, root, "nli", "--profile", profile, "--systems", "bef")
    assert [words[words.index("--systems") + 1] for words in commands if words[0] == "bash"] == [system]
