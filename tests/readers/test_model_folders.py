"""export, predict, probe and the Python API."""

import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path
from statistics import fmean

import pytest
import reader_toys as toys
import torch
from commands import fairseq, tc
from reader_toys import tc_json, train_reader

import tc_fairseq
from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.corpora.squad import read_squad
from tc_fairseq.errors import UserError
from tc_fairseq.metrics.squad import squad_per_question

FORMATS = Path(__file__).resolve().parents[1] / "formats"


def test_the_python_api(trained):
    spans, choices, pairs = (tc_fairseq.load(trained(task, "etc_pipeline")) for task in toys.TASKS)
    assert spans.answer("what is there?", "the old cat sees a small  RED tree there is a dog.") == "RED"
    assert [
        spans.answer("what is there?", passage) for passage in ("the old cat sees a small tree there is a dog.", "")
    ] == ["", ""]
    assert choices.choose("what is there?", "the old cat sees a dog", ["tree", "cat", "blue"]) == 2
    assert pairs.infer("the old cat", "a dog green") == "contradiction"
    for call, message in (
        (lambda: pairs.answer("who", "a cat"), "Call its `infer`"),
        (lambda: spans.answer(["who"], "a cat"), "the question must be text"),
        (lambda: choices.choose("who", "a cat", "red"), "the options must be a list"),
        (lambda: list(spans.kept_words(["a cat"])), "--manner itc"),
        (lambda: tc("compress", spans.folder), "is a reader"),
        (lambda: tc("predict", FORMATS / "1/bbf", "-i", "-"), "is no reader"),
        (lambda: tc("predict", pairs.folder, "-i", "-", "--threshold", 1), "never abstains"),
        (lambda: tc("predict", pairs.folder, "-i", "-", "--details", "-"), "the same place"),
        (lambda: tc("export", pairs.folder, "-o", pairs.folder, "--beam", 2), "a reader takes only"),
    ):
        with pytest.raises(UserError, match=message):
            call()


def test_a_moved_folder_needs_no_hub_no_encoder_and_no_compressor(encoder, sets, tmp_path):
    sources = [shutil.copytree(folder, tmp_path / folder.name) for folder in (encoder(), FORMATS / "1/bbf/compressor")]
    options = ["--encoder", sources[0], "--manner", "etc_pipeline", "--compressor", sources[1], "--compressor-beam", 1]
    train_reader(sets, "entailment", tmp_path / "checkpoints", *options)
    tc("export", tmp_path / "checkpoints", "-o", tmp_path / "model")
    valid = sets / "entailment/valid.jsonl"
    before = tc_json("predict", tmp_path / "model", "-i", valid, "-o", os.devnull, "--details", "-")
    for folder in (*sources, tmp_path / "checkpoints"):
        shutil.rmtree(folder)

    moved = (tmp_path / "model").rename(tmp_path / "moved")
    result = subprocess.run(
        [sys.executable, "-m", "tc_fairseq", "predict", moved, "-i", valid, "-o", os.devnull, "--details", "-"],
        env={**os.environ, "HF_HUB_OFFLINE": "1", "HF_HOME": str(tmp_path / "empty")},
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(result.stdout) == before
    warning, closing = result.stderr.splitlines()
    assert warning.endswith("lines held unknown characters") and closing.startswith("read 43 examples")


def test_the_threshold_is_tuned_at_export_and_can_be_overridden(trained, sets, tmp_path):
    valid = sets / "span_reading/valid.json"
    tc("export", trained("span_reading"), "-o", tmp_path / "model", "--tune-on", valid)
    threshold = json.loads((tmp_path / "model/config.json").read_text())["null_threshold"]
    answers = tc_json("predict", tmp_path / "model", "-i", valid, "--null-odds", tmp_path / "odds.json")
    odds = json.loads((tmp_path / "odds.json").read_text())
    assert threshold != 0
    assert {name for name in odds if odds[name] > threshold} == {name for name in answers if not answers[name]} != set()
    assert all(tc_json("predict", tmp_path / "model", "-i", valid, "--threshold", "inf").values())


def test_a_reader_of_squad_1_always_answers(encoder, sets, tmp_path):
    (document,) = toys.squad(random.Random(1), 20)
    document["data"][0]["paragraphs"] = [p for p in document["data"][0]["paragraphs"] if p["qas"][0]["answers"]]
    for name in ("train-v1.1.json", "dev-v1.1.json"):
        toys.write_json_lines(tmp_path / "span_reading" / name, [document])
    train_reader(tmp_path, "span_reading", tmp_path / "checkpoints", "--encoder", encoder())
    tc("export", tmp_path / "checkpoints", "-o", tmp_path / "model")
    assert tc_fairseq.load(tmp_path / "model").threshold is None


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_cheaper_number_formats_keep_the_answers(trained, sets, precision):
    arguments = ["predict", trained("choice_reading", "itc"), "-i", sets / "choice_reading/valid.jsonl"]
    assert tc_json(*arguments, "--precision", precision) == tc_json(*arguments)


def test_checkpoints_are_averaged_and_only_an_export_is_replaced(encoder, trained, sets, tmp_path):
    train_reader(sets, "entailment", tmp_path, "--encoder", encoder(), "--save-interval-updates", 1)
    for _ in range(2):
        tc("export", tmp_path, "-o", tmp_path / "model", "--last", 2)
    first, second, mean = (
        Checkpoint(tmp_path / n).model().weights for n in ("checkpoint_1_1.pt", "checkpoint_1_2.pt", "model")
    )
    torch.testing.assert_close(mean, {name: (first[name] + second[name]) / 2 for name in first})
    with pytest.raises(UserError, match="are different models"):
        tc("export", trained("entailment", "itc"), tmp_path / "model", "-o", tmp_path / "other")
    (tmp_path / "model/notes.txt").touch()
    with pytest.raises(UserError, match="holds more than an exported model"):
        tc("export", tmp_path, "-o", tmp_path / "model")


def test_only_a_model_with_a_span_head_is_imported(encoder, tmp_path):
    tc("import-reader", encoder(head="AutoModelForQuestionAnswering"), "-o", tmp_path / "model")
    assert tc_fairseq.load(tmp_path / "model").spec.config.text_order == "question_first"
    with pytest.raises(UserError, match="has no span head"):
        tc("import-reader", encoder(), "-o", tmp_path / "other")


def test_an_imported_squad_model_answers_real_questions(shared_data, tmp_path):
    tc("import-reader", "distilbert/distilbert-base-cased-distilled-squad", "-o", tmp_path)
    questions = [question for question in read_squad(shared_data / "squad2/half-dev-v2.0.json") if question.gold][::50]
    answers = [answer.text for answer in tc_fairseq.load(tmp_path).predict(questions)]
    assert fmean(squad_per_question(answers, questions)["f1"]) > 75


@pytest.mark.parametrize("more", [[], ["--hidden", 8, "--first-token"]])
def test_probing_finds_what_a_model_knows_and_nothing_in_shuffled_labels(trained, tmp_path, more):
    rng = random.Random(1)
    colours = [(part, rng.choice(toys.COLOURS)) for part in ("tr", "va", "te") for _ in range(150)]
    lines = [f"{part}\t{colour}\t{toys.sentence(rng, 4)} {colour}\n" for part, colour in colours]
    (tmp_path / "word_content.txt").write_text("".join(lines))
    model = trained("entailment", "etc_pipeline")
    (row,) = tc_json("probe", model, tmp_path, "--baseline", model, "--json", *more).values()
    assert row["accuracy"] == row["baseline"] > 90
    assert row["p_value"] == 1
    control = tc_json("probe", model, tmp_path, "--shuffle-labels", "--json", *more)["word_content"]
    assert control["accuracy"] < control["majority"] + 20


@pytest.mark.parametrize("task", toys.TASKS)
def test_a_saved_reader_gives_the_output_that_it_gave(task):
    folder = FORMATS / "2/readers"
    expected = json.loads((folder / "outputs.json").read_text())[task]
    reader = tc_fairseq.load(folder / task)
    found = [each._asdict() for each in reader.predict(reader.read(folder / f"{task}.json"))]
    for ours, theirs in zip(found, expected.values(), strict=True):
        assert ours == {key: pytest.approx(value, abs=1e-3) for key, value in theirs.items()}


def test_the_commands_of_the_manual_run(encoder, sets, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(sets / "reader_compression", "pairs")
    shutil.copytree(FORMATS / "1/bbf/compressor", "models/compressor")
    shutil.copy(shutil.copytree(sets / "span_reading", Path("squad")) / "valid.json", "squad/dev-v2.0.json")
    script = "".join(re.findall(r"```sh\n(.*?)```", (FORMATS.parents[1] / "docs/readers.md").read_text(), re.DOTALL))
    script = script.replace("albert/albert-base-v2", str(encoder())).replace("8000", "1 --num-workers 0")
    # The shell only spells the commands out. They run in this process, where they start at once.
    spell = 'fairseq-train() { echo train "$@"; }; tc-fairseq() { echo "$@"; }\n'
    commands = subprocess.run(["bash", "-euc", spell + script], capture_output=True, text=True, check=True).stdout
    for name, *arguments in map(str.split, commands.splitlines()):
        fairseq(name, *arguments[:1], *arguments[3:]) if name == "train" else tc(name, *arguments)
    assert Checkpoint("checkpoints/itc/checkpoint_last.pt").model().spec.config.manner == "itc"
    assert len(json.loads(Path("bef.json").read_text())) == 43
