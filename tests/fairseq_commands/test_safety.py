"""No model runs code, no failure destroys a file, and no input exhausts the machine."""

import dataclasses
import os
import resource
import shutil
import subprocess
import sys
from unittest import mock

import pytest
import torch
import typer
from commands import fairseq, generate, tc, train, training
from hypothesis import given, settings
from hypothesis import strategies as st

import tc_fairseq
from tc_fairseq.checkpoints.hashes import write_hashes
from tc_fairseq.cli.main import app
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.text.length import budget

TASK = ["--task", "compression_aided_translation"]


def from_pretrained(folder):
    from fairseq.models import BaseFairseqModel

    BaseFairseqModel.from_pretrained(folder, "model.pt")


def training_with(option, arch="transformer_plain_small"):
    return lambda data, folder: train(data, arch, folder.parent / "new", option, folder / "model.pt")


ENTRY_POINTS = {
    "load": lambda data, folder: tc_fairseq.load(folder),
    "translate": lambda data, folder: tc("translate", folder, stdin="cat\n"),
    "inspect": lambda data, folder: tc("inspect", folder, stdin="cat\n"),
    "export": lambda data, folder: tc("export", folder / "model.pt", "-o", folder.parent / "new"),
    "import-bart": lambda data, folder: tc("import-bart", folder, "-o", folder.parent / "new"),
    "hub weights": lambda data, folder: tc("compress", folder.parent / "bart", stdin="cat\n"),
    "generate": lambda data, folder: generate(data, folder / "model.pt"),
    "interactive": lambda data, folder: fairseq("interactive", data, *TASK, "--path", folder / "model.pt"),
    "validate": lambda data, folder: fairseq("validate", data, *TASK, "--path", folder / "model.pt", "--batch-size", 9),
    "from_pretrained": lambda data, folder: from_pretrained(folder),
    **{option: training_with(option) for option in ("--warm-start", "--restore-file", "--finetune-from-model")},
    "--compressor": training_with("--compressor", "etc_joint_transformer_small"),
}


@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_a_pickle_with_a_payload_is_refused(work, tiny_bart, tmp_path, entry):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    folder = shutil.copytree(work.model("plain"), tmp_path / "model")
    bart = shutil.copytree(tiny_bart, tmp_path / "bart", ignore=shutil.ignore_patterns("*.safetensors"))
    for path in (folder / "model.pt", bart / "pytorch_model.bin"):
        torch.save({"model": Payload()}, path)
    write_hashes(folder)  # as whoever made the payload would
    with pytest.raises(Exception, match=r"more than weights|Weights only load failed"):
        ENTRY_POINTS[entry](work / "translation", folder)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("entry", sorted(ENTRY_POINTS.keys() - {"hub weights"}))
def test_every_entry_point_checks_a_folders_files(work, tmp_path, entry):
    folder = shutil.copytree(work.model("plain"), tmp_path / "model")
    shutil.copy(work / "codes", folder / "sentencepiece.bpe.model")
    with pytest.raises(UserError, match=r"sentencepiece\.bpe\.model is damaged, or is another model's"):
        ENTRY_POINTS[entry](work / "translation", folder)


def test_registering_changes_nothing_in_the_process():
    program = """
import logging, os, sys, warnings, fairseq, torch
def state():
    modules = [fairseq.checkpoint_utils, fairseq.distributed_utils, fairseq.utils, fairseq.options]
    process = [sys.excepthook, warnings.filters[:], dict(os.environ), logging.root.level, logging.root.handlers[:]]
    return [dict(vars(module)) for module in modules], process, torch.get_rng_state().tolist()
before = state()
import tc_fairseq
tc_fairseq.register()
assert state() == before and "compression" in fairseq.tasks.TASK_REGISTRY
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def limited(limit, size, *arguments):
    """Run tc-fairseq under a limit of the operating system."""
    return subprocess.run(
        [sys.executable, "-m", "tc_fairseq", *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(limit, (size, size)),
        capture_output=True,
        text=True,
        timeout=60,
    )


def test_a_full_disk_leaves_the_earlier_output_and_the_earlier_export(work, tmp_path):
    (tmp_path / "text").write_text("earlier\n")
    shutil.copytree(work.model("itc"), tmp_path / "model")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for command in (
        ["compress", "all", "-i", work / "train.en", "-o", tmp_path / "text"],
        ["export", work.checkpoint("plain"), "--subwords", work / "spm", "-o", tmp_path / "model"],
    ):
        result = limited(resource.RLIMIT_FSIZE, 2000, *command)
        assert (result.returncode, result.stderr) == (1, "error: [Errno 27] File too large\n")
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def test_a_training_that_dies_while_it_copies_a_checkpoint_resumes(work, tmp_path):
    def die(source, target, *_):
        target.write(source.read(100))
        raise KeyboardInterrupt

    options = [work / "translation", "transformer_plain_small", tmp_path, "--save-interval-updates", 1]
    train(*options, updates=1)
    with mock.patch("shutil.copyfileobj", die), pytest.raises(KeyboardInterrupt):
        fairseq("train", *training(*options, updates=2))
    assert train(*options, updates=2)[0]["num_updates"] == "2"


@pytest.mark.parametrize(
    ("content", "command", "message"),
    [
        (b"word ", "translate MODEL -i FILE", "line 1: longer than the limit"),
        (b"word ", "prepare cnndm FILE -o OUT", "line 1: longer than the limit"),
        (b"[\n", "prepare google FILE -o OUT", "line 1: a record over the limit"),
        (b"[", "score squad --ref FILE --hyp FILE", "is larger than the limit"),
        (b'{"a":', "score squad --ref FILE --hyp FILE", "nested too deeply"),
    ],
)
def test_huge_and_deep_files_are_refused_within_4_gb(work, tmp_path, content, command, message):
    (file := tmp_path / "file").write_bytes(content * ((10**6 if "nested" in message else 10**8) // len(content)))
    paths = {"MODEL": work.model("plain"), "FILE": file, "OUT": tmp_path / "out"}
    result = limited(resource.RLIMIT_AS, 4 << 30, *(paths.get(word, word) for word in command.split()))
    file.unlink()
    assert result.returncode == 1 and message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("system", ["compressor", "itc_compressor"])
def test_any_unicode_gives_a_line_for_a_line_within_the_cap(work, system):
    model = tc_fairseq.load(work.model(system))
    words = st.text(st.characters(codec="utf-8"), max_size=5) | st.sampled_from(work.lines("test.en"))

    @settings(max_examples=25)
    @given(st.lists(st.lists(words, max_size=4).map(" ".join), max_size=5), st.floats(0, 1))
    def check(lines, ratio):
        written = model.compress(lines, ratio=ratio, kept_words=system == "itc_compressor")
        for line, output in zip(lines, written, strict=True):
            size = len(model.segment(output.replace("<unk>", "x")))
            assert bool(output) == bool(clean(line) and ratio)
            assert size <= budget(len(model.segment(line)), ratio) or len(output.split()) == 1

    check()


def test_every_option_has_help_and_no_switch_is_on_by_default():
    """fairseq would make a flag that turns such a switch off."""
    tc_fairseq.register()
    from fairseq.models import MODEL_DATACLASS_REGISTRY
    from fairseq.registry import REGISTRIES
    from fairseq.tasks import TASK_DATACLASS_REGISTRY

    registries = [
        TASK_DATACLASS_REGISTRY,
        MODEL_DATACLASS_REGISTRY,
        *(r["dataclass_registry"] for r in REGISTRIES.values()),
    ]
    configs = [config for r in registries for config in r.values() if config.__module__.startswith("tc_fairseq")]
    inherited = {"_name", *TASK_DATACLASS_REGISTRY["translation"].__dataclass_fields__}
    fields = [field for config in configs for field in dataclasses.fields(config) if field.name not in inherited]
    options = [field for field in fields if not str(field.default).startswith("${")]
    assert len(options) > 100
    assert [field.name for field in options if not field.metadata.get("help") or field.default is True] == []

    commands = [typer.main.get_command(app)]
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        assert command.help and all(parameter.help for parameter in command.params), command.name
