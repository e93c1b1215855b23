"""Files that belong together, and paths that must differ."""

import os
from pathlib import Path

import pytest

from tc_fairseq.errors import UserError
from tc_fairseq.files.paths import check_distinct
from tc_fairseq.files.sides import write_parallel

SIDES = ("src", "tgt", "tgt2")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents():
    return [path.read_text() for path in Path().glob("set.*")]


@pytest.mark.parametrize("interrupted", range(len(SIDES)))
def test_a_new_side_is_never_beside_an_old_one_and_an_interruption_leaves_all(monkeypatch, interrupted):
    write_parallel(Path("set"), SIDES, [["old"] * 3])
    replace, moments = Path.replace, []

    def watched(draft, target):
        moments.append(contents())  # what SIGKILL would leave
        if len(moments) == interrupted + 1:
            raise KeyboardInterrupt
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", watched)
    with pytest.raises(KeyboardInterrupt):
        write_parallel(Path("set"), SIDES, [["new"] * 3])
    assert all(len(set(moment)) == 1 for moment in moments)
    assert contents() == ["new\n"] * 3


def test_a_disk_that_fills_at_the_last_side_leaves_the_old_set(monkeypatch):
    write_parallel(Path("set"), SIDES, [["old"] * 3])
    synced = []

    def sync(descriptor):
        synced.append(descriptor)
        if len(synced) == len(SIDES):
            raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(OSError, match="No space"):
        write_parallel(Path("set"), SIDES, [["new"] * 3])
    assert [path.read_text() for path in Path().iterdir()] == ["old\n"] * 3


@pytest.mark.parametrize("outputs", [["a", "a"], ["a", "./a"], ["link", None, "a"], ["here/a", "a"], ["-", "-"]])
def test_two_outputs_to_one_place_are_refused(outputs):
    Path("link").symlink_to("a")
    Path("here").symlink_to(".")
    with pytest.raises(UserError, match="go to the same place"):
        check_distinct(outputs=outputs)


@pytest.mark.parametrize("inputs", [["-", "a", "-"], ["-", "/dev/stdin"], ["fifo", "./fifo"]])
def test_two_inputs_from_one_stream_are_refused(inputs):
    os.mkfifo("fifo")
    with pytest.raises(UserError, match=r"only one text can come from standard input|can be read only once"):
        check_distinct(inputs=inputs)


def test_a_file_may_be_read_twice_and_then_replaced():
    Path("a").touch()
    assert check_distinct(inputs=["a", "a", "-", None], outputs=["a", "-", os.devnull, os.devnull, None, None]) is None
