"""Kill a recipe with SIGKILL in each of its steps, and check that it ends with the table of an unbroken run."""

import argparse
import json
import os
import random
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


def kill_in(step: str, delay: float, command: list[str], work: Path) -> None:
    """If the step finishes first, it is declared unfinished and killed sooner."""
    log, done = work / f"logs/{step}.log", work / "stamps" / step / "done"
    while True:
        log.unlink(missing_ok=True)
        with running(command, work) as process:
            while process.poll() is None and not log.exists():
                time.sleep(POLL_SECONDS)
            time.sleep(delay)
        if not done.exists() or delay < POLL_SECONDS:
            return
        done.unlink()
        delay /= 2


def outcome(work: Path) -> tuple[object, ...]:
    """The table without its times, and every translation."""
    results = json.loads((work / "results.json").read_text())
    scores = {(s, k): v for s, row in results.items() for k, v in row.items() if not k.endswith(("seconds", "speed"))}
    return scores, {path.relative_to(work): path.read_bytes() for path in work.glob("translations*/*")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", help="its run.sh; further options go to the recipe")
    args, options = parser.parse_known_args()
    command, rng = ["bash", args.recipe, *options], random.Random(1)
    with tempfile.TemporaryDirectory() as scratch:
        unbroken, broken, hits = Path(scratch, "unbroken"), Path(scratch, "broken"), 0
        with running(command, unbroken) as process:
            process.wait()
        steps = durations(unbroken)
        for step, seconds in steps.items():
            kill_in(step, rng.uniform(0.5, 0.95) * seconds, command, broken)
            hits += not (broken / "stamps" / step / "done").exists()
        with running(command, broken) as process:
            process.wait()
        if outcome(broken) != outcome(unbroken):
            sys.exit(f"error: the kills changed the result:\n{outcome(unbroken)[0]}\n{outcome(broken)[0]}")
    print(f"killed in {hits} of {len(steps)} steps (the others end at once); same scores and translations")


if __name__ == "__main__":
    main()
