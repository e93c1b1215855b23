import json
import os
import select
import shutil
import subprocess
import sys

import pytest
import torch
from commands import tc, train
from hypothesis import given, settings
from hypothesis import strategies as st

import tc_fairseq
from tc_fairseq.checkpoints.checkpoint import Checkpoint
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean, write_lines


def test_export_averages_the_last_checkpoints(work, tmp_path):
    save_dir = work.checkpoint("plain").parent
    tc("export", save_dir, "--last", 2, "-o", tmp_path, "--subwords", work / "spm")
    a, b = (Checkpoint(next(save_dir.glob(f"checkpoint_*_{n}.pt"))).model().weights for n in (40, 60))
    torch.testing.assert_close(Checkpoint(tmp_path).model().weights, {name: (a[name] + b[name]) / 2 for name in a})


def test_a_folder_works_after_being_moved_and_holds_no_path(work, tmp_path):
    moved = shutil.copytree(work.model("bbf"), tmp_path / "moved")
    assert {path.name for path in moved.glob("dict.*")} == {"dict.en.txt", "dict.de.txt"}
    lines = work.lines("test.en")
    assert tc_fairseq.load(moved).translate(lines) == tc("translate", work.model("bbf"), stdin="\n".join(lines))
    assert not any(work.root.name.encode() in path.read_bytes() for path in moved.rglob("*") if path.is_file())


def test_given_compressions_replace_the_models_own(work, tmp_path):
    model, lines = tc_fairseq.load(work.model("bbf")), work.lines("train.en")
    own = tc_fairseq.load(work.model("compressor")).compress(lines)
    write_lines(tmp_path / "other", ["hen fox"] * len(lines))
    other = tc("translate", work.model("bbf"), "-i", work / "train.en", "--compressions", tmp_path / "other")
    assert model.translate(lines, compressions=own) == model.translate(lines) != other
    assert model.translate(lines, compressions=["hen fox"] * len(lines)) == other
    with pytest.raises(UserError, match="compressions end after 2 lines"):
        model.translate(lines, compressions=own[:2])
    with pytest.raises(UserError, match=r"has 11 lines but .* has 203"):
        tc("translate", work.model("bbf"), "-i", work / "train.en", "--compressions", work / "test.cmp")


@pytest.mark.parametrize("system", ["compressor", "itc_compressor", "bbf", "itc", "etc_joint"])
def test_any_lines_in_give_as_many_out_whatever_the_batch_size(work, system):
    model = tc_fairseq.load(work.model(system))
    run = model.compress if "compressor" in system else model.translate

    @settings(max_examples=8)
    @given(st.lists(st.text(max_size=12) | st.sampled_from(["<pad> </s>", " ", *work.lines("test.en")]), max_size=6))
    def check(lines):
        results = run(lines)
        assert results == run(lines, batch_size=1)
        for line, result in zip(lines, results, strict=True):
            assert "\n" not in result and (clean(line) or not result)

    check()


def test_batch_size_1_answers_a_line_before_the_input_ends(work):
    command = [sys.executable, "-m", "tc_fairseq", "translate", work.model("bbf"), "--batch-size", "1"]
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, bufsize=0
    ) as process:
        process.stdin.write(b"old cat\n")
        assert select.select([process.stdout], [], [], 60)[0]


@pytest.mark.parametrize(("trained", "exported"), [([], 0.4), (["--compression-ratio", 0.3], 0.3)])
def test_the_bundled_compressor_runs_at_the_trainings_ratio_or_else_at_its_own(work, tmp_path, trained, exported):
    train(work / "translation", "transformer_bbf_small", tmp_path, *trained, updates=1)
    tc(
        "export",
        tmp_path,
        "-o",
        tmp_path / "model",
        "--subwords",
        work / "spm",
        "--compressor",
        work.model("itc_compressor"),
    )
    assert tc_fairseq.load(tmp_path / "model").settings.ratio == exported


def test_several_devices_share_the_lines(work):
    one, two = (tc_fairseq.load(work.model("etc_joint"), device=names) for names in ("cpu", "cpu,cpu"))
    assert two.translate(work.lines("test.en"), batch_size=3) == one.translate(work.lines("test.en"))


def test_kept_words_are_the_sources_own_even_outside_the_dictionary(work):
    model, lines = tc_fairseq.load(work.model("itc_compressor")), ["Zürich", "Привет", "old cat, “red” fox 🦊"]
    for line, kept in zip(lines, model.compress(lines, kept_words=True), strict=True):
        assert kept and set(kept.split()) <= set(line.split())


@pytest.mark.parametrize("precision", ["bfloat16", "int8"])
def test_faster_precisions_mostly_agree_with_float32(work, precision):
    """Greedily: on a model this unsure, int8's pruning would change more than its rounding does."""
    lines = work.lines("train.en")
    exact, fast = (
        tc_fairseq.load(work.model("plain"), precision=p).translate(lines, beam=1) for p in ("float32", precision)
    )
    assert sum(a == b for a, b in zip(exact, fast, strict=True)) > 0.7 * len(lines)


def test_an_overlong_line_is_refused_and_the_output_is_left_alone(work, tmp_path):
    (tmp_path / "text").write_text(before := "cat\n" + "dog " * 2000)
    with pytest.raises(UserError, match=r"line 2 has a sentence of .* subwords"):
        tc("translate", work.model("plain"), "-i", tmp_path / "text", "-o", tmp_path / "text")
    assert (tmp_path / "text").read_text() == before


@pytest.mark.parametrize(
    ("command", "system", "options", "message"),
    [
        ("compress", "plain", [], "is a translator"),
        ("translate", "compressor", [], "is a compressor"),
        ("compress", "compressor", ["--ratio", 60], "between 0 and 1"),
        ("compress", "compressor", ["--kept-words"], "only an itc_compressor"),
        ("translate", "plain", ["--compressions", __file__], "reads no compressions"),
        ("translate", "plain", ["--device", "abacus"], "abacus"),
    ],
)
def test_misuse_is_explained(work, command, system, options, message):
    with pytest.raises(UserError, match=message):
        tc(command, work.model(system), *options, stdin="cat")


def test_export_refuses_what_does_not_belong_together(work, tmp_path):
    plain, output = work.checkpoint("plain"), ["-o", tmp_path / "model"]
    tc("subwords", "learn", work / "train.de", "--kind", "sentencepiece", "--size", 40, "-o", tmp_path / "other")
    for arguments, message in [
        ([plain], "--subwords"),
        ([plain, "--subwords", work / "codes"], "--subwords"),
        ([plain, "--subwords", tmp_path / "other"], "did not make that dictionary"),
        ([work.checkpoint("bbf"), plain, "--subwords", work / "spm"], "different models"),
        ([work / "train.en"], "no fairseq checkpoint"),
    ]:
        with pytest.raises(UserError, match=message):
            tc("export", *arguments, *output)
    assert os.listdir(tmp_path) == ["other"]  # noqa: PTH208


def test_export_replaces_an_earlier_export_but_nothing_else(work, tmp_path):
    arguments = ["export", work.checkpoint("plain"), "--subwords", work / "spm", "-o", tmp_path]
    tc(*arguments)
    tc(*arguments, "--beam", 2)
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(UserError, match="holds more than an exported model"):
        tc(*arguments)
    assert tc_fairseq.load(tmp_path).settings.beam == 2


def test_a_newer_format_is_refused(work, tmp_path):
    folder = shutil.copytree(work.model("plain"), tmp_path / "model")
    (folder / "config.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(UserError, match="has format 99, but this tc_fairseq reads up to format 4"):
        tc_fairseq.load(folder)
