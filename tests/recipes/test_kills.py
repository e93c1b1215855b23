"""SIGKILL at random moments loses and changes no result. These take many minutes: run them with `pytest -m slow`.

KILLED_RECIPE may name another recipe to kill in each step, as in "examples/multi30k/run.sh --data DIR".
"""

import contextlib
import json
import os
import random
import shlex
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from commands import PLUGIN, records

pytestmark = pytest.mark.slow

TOOLS, SYNTHETIC = Path(sys.executable).parent, [PLUGIN.parent / "examples/synthetic/run.sh"]
EARLIER = b"an earlier result\n"
POLL_SECONDS = 0.01


@contextlib.contextmanager
def running(recipe, work):
    command = ["bash", *recipe, "--work", work]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode <= 0, f"the recipe failed in {work}"


def finish(recipe, work):
    with running(recipe, work) as process:
        process.wait()
    return work


@pytest.fixture(scope="module")
def synthetic(tmp_path_factory):
    return finish(SYNTHETIC, tmp_path_factory.mktemp("synthetic"))


def test_a_killed_compression_leaves_the_earlier_output_or_the_whole_new_one(synthetic, tmp_path):
    source, output = synthetic / "text/compression/train.src", tmp_path / "output"
    command = [TOOLS / "tc-fairseq", "compress", synthetic / "models/compressor", "-i", source, "-o", output]
    start = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    seconds, expected = time.monotonic() - start, output.read_bytes()

    rng, kills = random.Random(1), 0
    while kills < 20:
        output.write_bytes(EARLIER)
        try:
            subprocess.run(command, check=True, capture_output=True, timeout=rng.uniform(0, seconds))
        except subprocess.TimeoutExpired:
            kills += 1
        assert output.read_bytes() in (EARLIER, expected)
    subprocess.run(command, check=True, capture_output=True)
    assert output.read_bytes() == expected


def test_a_killed_training_logs_the_losses_of_an_unbroken_one(synthetic, tmp_path):
    """With noise, and saving at every update, so that most kills meet a checkpoint being written."""
    options = "--arch etc_compressor_small --unsupervised --optimizer fused_adamw --lr 1e-3 --max-tokens 128 "
    options += "--save-interval-updates 1 --keep-interval-updates 1 --disable-validation --num-workers 0 "
    options += "--log-format json --log-interval 1 --max-update 40"
    command = [TOOLS / "fairseq-train", synthetic / "bin/compression", "--user-dir", PLUGIN, *options.split()]
    rng = random.Random(1)

    def train(save_dir, kill_after=None):
        losses = {}
        with subprocess.Popen([*command, "--save-dir", tmp_path / save_dir], stdout=subprocess.PIPE, text=True) as run:
            for record in (record for line in run.stdout for record in records(line) if "loss" in record):
                losses[int(record["num_updates"])] = record["loss"]
                if len(losses) == kill_after:
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        run.wait(rng.uniform(0, 0.5))
                    run.kill()
        assert run.returncode == (-signal.SIGKILL if kill_after else 0)
        return losses

    expected = train("unbroken")
    attempts = [*(train("broken", rng.randint(2, 4)) for _ in range(5)), train("broken")]
    assert all(attempt.items() <= expected.items() for attempt in attempts)
    assert set().union(*attempts) == expected.keys() and min(attempts[-1]) > 1


def durations(work):
    """Of each step, in the order in which they ran."""
    ends = sorted((work / "stamps").rglob("done"), key=lambda done: done.stat().st_mtime)
    return {
        str(done.parent.relative_to(work / "stamps")): done.stat().st_mtime - done.with_name("inputs").stat().st_mtime
        for done in ends
    }


def kill_in(step, delay, recipe, work):
    """Return whether a kill met the step at work. A late one is tried sooner, from a copy of the folder."""
    log, before = work / f"logs/{step}.log", work.with_name("before")
    shutil.rmtree(before, ignore_errors=True)
    shutil.copytree(work, before)
    while delay >= POLL_SECONDS:
        with running(recipe, work) as process:
            while process.poll() is None and not log.exists():
                time.sleep(POLL_SECONDS)
            time.sleep(delay)
        if not (work / "stamps" / step / "done").exists():
            return True
        shutil.rmtree(work)
        shutil.copytree(before, work)
        delay /= 2
    return False


def outcome(work):
    """The table without its times, and every output."""
    results = json.loads((work / "results.json").read_text())
    scores = {(s, k): v for s, row in results.items() for k, v in row.items() if not k.endswith(("seconds", "speed"))}
    outputs = [path for folder in ("translations*", "summaries") for path in work.glob(f"{folder}/[!.]*")]
    return scores, {path.relative_to(work): path.read_bytes() for path in outputs}


def test_a_recipe_that_is_killed_in_each_step_ends_as_an_unbroken_one(request, tmp_path):
    if recipe := shlex.split(os.environ.get("KILLED_RECIPE", "")):
        unbroken = finish(recipe, tmp_path / "unbroken")
    else:
        recipe, unbroken = SYNTHETIC, request.getfixturevalue("synthetic")
    (broken := tmp_path / "broken").mkdir()
    rng = random.Random(1)
    for step, seconds in durations(unbroken).items():
        met = kill_in(step, rng.uniform(0.5, 0.95) * seconds, recipe, broken)
        assert met or seconds < 10 * POLL_SECONDS, f"no kill met {step}"
    assert outcome(finish(recipe, broken)) == outcome(unbroken)
