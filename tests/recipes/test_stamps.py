"""The step runner, on a recipe of two steps that append to their outputs, so that repeated work shows."""

import os
import shlex
import signal
import subprocess
import time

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

build "${{SYSTEMS[@]}}"
"""


@pytest.fixture
def work(tmp_path):
    (tmp_path / "work folder").mkdir()
    return tmp_path / "work folder"


@pytest.fixture
def recipe(root, tmp_path, work):
    (tmp_path / "run.sh").write_text(RECIPE.format(root=shlex.quote(str(root))))
    (tmp_path / "systems.txt").write_text("two_steps\na\n\none_step\nb\n")
    return [tmp_path / "run.sh", "--work", work]


@pytest.fixture
def start(recipe):
    """Start the recipe in the background."""
    processes = []

    def start():
        processes.append(subprocess.Popen(["bash", *recipe], stdout=subprocess.PIPE, text=True, start_new_session=True))
        return processes[-1]

    yield start
    for process in processes:
        if process.poll() is None:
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
