"""Kill a recipe with SIGKILL in each of its steps, and check that it ends with the table of an unbroken run."""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

POLL_SECONDS = 0.01


@contextmanager
def running(command: list[str], work: Path) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*command, "--work", work], stdout=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode > 0:
        sys.exit(f"error: the recipe failed in {work}")


def durations(work: Path) -> dict[str, float]:
    """Of each step, in the order in which they ran."""
    ends = sorted((work / "stamps").rglob("done"), key=lambda done: done.stat().st_mtime)
    return {
        str(done.parent.relative_to(work / "stamps")): done.stat().st_mtime - done.with_name("inputs").stat().st_mtime
        for done in ends
    }


def kill_in(step: str, delay: float, command: list[str], work: Path) -> bool:
    """Return whether a kill met the step at work. A late one is tried sooner, from a copy of the folder."""
    log, before = work / f"logs/{step}.log", work.with_name("before")
    shutil.rmtree(before, ignore_errors=True)
    shutil.copytree(work, before)
    while delay >= POLL_SECONDS:
        with running(command, work) as process:
            while process.poll() is None and not log.exists():
                time.sleep(POLL_SECONDS)
            time.sleep(delay)
        if not (work / "stamps" / step / "done").exists():
            return True
        shutil.rmtree(work)
        shutil.copytree(before, work)
        delay /= 2
    return False


def outcome(work: Path) -> tuple[object, ...]:
    """The table without its times, and every output."""
    results = json.loads((work / "results.json").read_text())
    scores = {(s, k): v for s, row in results.items() for k, v in row.items() if not k.endswith(("seconds", "speed"))}
    outputs = [path for folder in ("translations*", "summaries") for path in work.glob(f"{folder}/[!.]*")]
    return scores, {path.relative_to(work): path.read_bytes() for path in outputs}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help="its run.sh; further options go to the recipe")
    args, options = parser.parse_known_args()
    command, rng = ["bash", args.recipe, *options], random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, broken = Path(scratch, "unbroken"), Path(scratch, "broken")
        broken.mkdir()
        with running(command, unbroken) as process:
            process.wait()
        steps = durations(unbroken)
        missed = [
            s for s, seconds in steps.items() if not kill_in(s, rng.uniform(0.5, 0.95) * seconds, command, broken)
        ]
        if slow := [step for step in missed if steps[step] > 10 * POLL_SECONDS]:
            sys.exit(f"error: no kill met {', '.join(slow)}")
        with running(command, broken) as process:
            process.wait()
        if outcome(broken) != outcome(unbroken):
            sys.exit(f"error: the kills changed the result:\n{outcome(unbroken)[0]}\n{outcome(broken)[0]}")
    print(f"killed in {len(steps) - len(missed)} steps; too short to kill: {missed}; same scores and outputs")


if __name__ == "__main__":
    main()
