import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tc_fairseq.files.lines import write_lines
from tc_fairseq.text.words import Marking

COMMAND = [sys.executable, "-m", "tc_fairseq", "subwords"]
LINES = ["the lower tower", "", "the newer flower"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines("text", LINES)
    write_lines("codes", ["#version: 0.2", "t h"])


def run(arguments, stdin=""):
    result = subprocess.run([*COMMAND, *arguments.split()], input=stdin, capture_output=True, encoding="utf-8")
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


@pytest.mark.parametrize("kind", ["sentencepiece", "subword-nmt"])
def test_learn_then_apply_gives_pieces_of_each_line(kind):
    run(f"learn text --kind {kind} --size 20 -o model")
    pieces = run("apply model", stdin="\n".join(LINES))
    assert pieces.splitlines() != LINES
    assert [Marking(kind).join(line.split()) for line in pieces.splitlines()] == LINES
    run("apply model -i text -o text")
    assert Path("text").read_text(encoding="utf-8") == pieces


def test_a_closed_pipe_is_silent():
    write_lines("text", LINES * 20_000)
    command = [*COMMAND, "apply", "codes", "-i", "text"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"th@@ e ")
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_terminated_command_leaves_no_output(tmp_path):
    with subprocess.Popen([*COMMAND, "apply", "codes", "-o", "pieces"], stdin=subprocess.PIPE) as process:
        while process.poll() is None and not list(tmp_path.glob(".pieces.*")):
            time.sleep(0.05)
        time.sleep(0.1)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert sorted(file.name for file in tmp_path.iterdir()) == ["codes", "text"]
