"""The step runner, on a recipe of two steps that append to their outputs, so that repeated work shows."""

import contextlib
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

RECIPE = """
DEFAULT_SYSTEMS=a
source {root}/scripts/lib.sh
find_tools() {{ :; }}
start_recipe "$@"

append() {{
    run bash -c 'echo "$1" >>"$0"; while [[ -e hold ]]; do sleep 0.05; done; ! cat complaint' "$1" "$2"
}}
copy() {{ run cp "$2" "$1"; }}

two_steps() {{
    step first/a append "${{SETTING:-one}}"
    step second/a copy first/a
}}
one_step() {{ step first/b copy "$ROOT/LICENSE"; }}
from_data() {{
    step first/c copy "$DATA/corpus"
    step second/c copy first/c
}}
from_compressor() {{
    step models/compressor take_compressor "$COMPRESSOR"
    step second/d copy models/compressor/model.pt
}}
with_grandchild() {{ step first/e run_pair; }}
run_pair() {{ run bash -c 'sleep 100 & echo $$ $! >pids; wait'; }}

build "${{SYSTEMS[@]}}"
"""
SYSTEMS = "two_steps\na\n\none_step\nb\n\nfrom_data\nc\n\nfrom_compressor\nd\n\nwith_grandchild\ne\n"


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work folder").mkdir()
    return tmp_path / "work folder"


@pytest.fixture
def recipe(root, tmp_path, work):
    (tmp_path / "run.sh").write_text(RECIPE.format(root=shlex.quote(str(root))))
    (tmp_path / "systems.txt").write_text(SYSTEMS)
    return [tmp_path / "run.sh", "--work", work]


@pytest.fixture
def start(recipe):
    """Start the recipe in the background."""
    processes = []

    def start(*options):
        command = ["bash", *recipe, *options]
        command = ["env", "--default-signal=HUP", *command]  # which nohup would have the recipe ignore
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True, start_new_session=True))
        return processes[-1]

    yield start
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()


def wait_for(path):
    deadline = time.monotonic() + 30
    while not (path.exists() and path.read_text()):
        assert time.monotonic() < deadline, f"{path} never appeared"
        time.sleep(0.02)


def test_finished_steps_are_not_repeated_even_in_a_moved_folder(bash, recipe, work):
    assert bash(*recipe).returncode == 0
    moved = work.rename(work.with_name("moved"))
    assert bash(*recipe, "--work", moved).stdout.count("done earlier") == 2
    assert (moved / "first/a").read_text() == "one\n"


def test_a_failure_stops_the_recipe_even_where_bash_ignores_errors(bash, recipe, work):
    recipe[0].write_text(recipe[0].read_text().replace('"${SETTING:-one}"', "one && true"))
    (work / "complaint").write_text("the disk is full\n")
    assert bash(*recipe).returncode == 1 and not (work / "second").exists()


def test_a_failure_shows_its_log_and_the_next_run_resumes(bash, recipe, work):
    (work / "complaint").write_text("the disk is full\n")
    failed = bash(*recipe)
    assert failed.returncode == 1
    assert "the disk is full" in failed.stderr
    assert "logs/first/a.log" in failed.stderr
    assert not (work / "second/a").exists()

    (work / "complaint").unlink()
    assert bash(*recipe).returncode == 0
    assert (work / "second/a").read_text() == "one\none\n"


def test_changed_settings_stop_and_keep_finished_work(bash, recipe, work, monkeypatch):
    bash(*recipe)
    monkeypatch.setenv("SETTING", "two")
    stopped = bash(*recipe)
    assert stopped.returncode == 1
    assert "first/a was made with other settings" in stopped.stderr
    assert " one\n" in stopped.stderr and " two\n" in stopped.stderr
    assert (work / "first/a").read_text() == "one\n"


def test_a_removed_output_is_made_again_with_all_that_read_it(bash, recipe, work, monkeypatch):
    bash(*recipe, "--systems", "a,b")
    (work / "first/a").unlink()
    monkeypatch.setenv("SETTING", "two")
    assert bash(*recipe, "--systems", "a,b").stdout.count("done earlier") == 1
    assert (work / "second/a").read_text() == "two\n"
    assert (work / "stale/second/a").read_text() == "one\n"


def test_runs_share_a_folder_and_wait_only_for_steps_that_they_need(bash, recipe, start, work):
    (work / "hold").touch()
    first = start()
    wait_for(work / "first/a")
    assert bash(*recipe, "--systems", "b").returncode == 0

    second = start()
    assert "waiting" in second.stdout.readline()
    (work / "hold").unlink()
    assert (first.wait(30), second.wait(30)) == (0, 0)
    assert (work / "second/a").read_text() == "one\n"


def test_an_interrupted_step_resumes_and_its_time_adds_up(bash, recipe, start, work):
    clock = work / "stamps/first/a/seconds"
    (work / "hold").touch()
    process = start()
    wait_for(work / "first/a")
    os.killpg(process.pid, signal.SIGTERM)
    wait_for(clock)

    clock.write_text("100\n")
    (work / "hold").unlink()
    assert bash(*recipe).returncode == 0
    assert (work / "second/a").read_text() == "one\none\n"
    assert int(clock.read_text()) >= 100


def test_a_changed_file_of_the_data_is_seen_even_with_its_old_size_and_time(bash, recipe, work, tmp_path):
    corpus, options = tmp_path / "corpus", ["--systems", "c", "--data", tmp_path]  # which holds the work folder too
    corpus.write_text("one")
    bash(*recipe, *options)
    assert bash(*recipe, *options).stdout.count("done earlier") == 2

    before = corpus.stat()
    corpus.write_text("two")
    os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert bash(*recipe, *options).returncode == 0
    assert (work / "second/c").read_text() == "two"


def test_data_that_was_only_touched_is_read_again_but_nothing_else_is_redone(bash, recipe, tmp_path):
    (data := tmp_path / "my data").mkdir()
    (data / "corpus").write_text("one")
    bash(*recipe, "--systems", "c", "--data", data)
    (data / "corpus").touch()
    lines = bash(*recipe, "--systems", "c", "--data", data).stdout.splitlines()
    assert [line.split()[0] for line in lines if "done earlier" in line] == ["second/c"]


def test_a_changed_compressor_is_seen(bash, recipe, work, tmp_path):
    (folder := tmp_path / "my compressor").mkdir()
    (folder / "config.json").touch()
    for weights in ("one", "two"):
        (folder / "model.pt").write_text(weights)
        assert bash(*recipe, "--systems", "d", "--compressor", folder).returncode == 0
        assert (work / "second/d").read_text() == weights


def ends(pid):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if "State:\tZ" in Path(f"/proc/{pid}/status").read_text():
                return True
        except FileNotFoundError, ProcessLookupError:
            return True
        time.sleep(0.02)
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_signal_to_the_recipe_alone_ends_its_commands(start, work, number):
    process = start("--systems", "e")
    wait_for(work / "pids")
    command, its_child = (work / "pids").read_text().split()
    process.send_signal(number)
    assert process.wait(30) == -number
    assert ends(command)
    if number != signal.SIGKILL:  # after which it falls to the command to end its own children
        assert ends(its_child)
    assert not (work / "stamps/first/e/done").exists()


@pytest.mark.parametrize(
    ("saved", "last", "averaged"), [("", "a", 1), ("ab", "b", 2), ("ab", "c", 3), ("abcde", "f", 5)]
)
def test_no_more_checkpoints_are_averaged_than_there_are(bash, root, tmp_path, saved, last, averaged):
    for name, weights in [*((f"1_{n}00", each) for n, each in enumerate(saved, 1)), ("last", last), ("best", "z")]:
        (tmp_path / f"checkpoint_{name}.pt").write_text(weights)
    setting = 'source "$0/scripts/lib.sh"; DRY_RUN="" AVERAGED_CHECKPOINTS=5; run() { echo "$@"; }'
    assert bash("-c", f'{setting}; export_model model "$1" subwords', root, tmp_path).stdout.endswith(f" {averaged}\n")
