"""Kill compression and training with SIGKILL at random moments, and check that no result is lost or changed.

Run it after `bash examples/quickstart/run.sh`, whose work folder gives it a model and data.
"""

import argparse
import contextlib
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tc_fairseq

TOOLS, PLUGIN = Path(sys.executable).parent, Path(tc_fairseq.__file__).parent
EARLIER = b"an earlier result\n"


def compression(work: Path, scratch: Path, kills: int, rng: random.Random) -> None:
    source, output = scratch / "source", scratch / "output"
    source.write_bytes(b"".join((work / "text/compression/train.src").read_bytes().splitlines(keepends=True)[:6000]))
    command: list[str | Path] = [
        TOOLS / "tc-fairseq",
        "compress",
        work / "models/compressor",
        "-i",
        source,
        "-o",
        output,
    ]
    start = time.monotonic()
    subprocess.run(command, check=True, capture_output=True)
    seconds, expected = time.monotonic() - start, output.read_bytes()

    killed = 0
    while killed < kills:
        output.write_bytes(EARLIER)
        try:
            subprocess.run(command, check=True, capture_output=True, timeout=rng.uniform(0, seconds))
        except subprocess.TimeoutExpired:
            killed += 1
        require(output.read_bytes() in (EARLIER, expected), "a kill left a part of the output")
    subprocess.run(command, check=True, capture_output=True)
    require(output.read_bytes() == expected, "the output changed after the kills")
    print(
        f"compression: {kills} kills, {len(list(scratch.glob('.output.*')))} of them with the output open; same result"
    )


def training(work: Path, scratch: Path, kills: int, rng: random.Random) -> None:
    """With noise, and saving at every update, so that most kills meet a checkpoint being written."""
    updates = 8 * kills

    def run(save_dir: str, kill_after: int | None = None) -> dict[int, str]:
        options = "--arch etc_compressor_small --unsupervised --optimizer fused_adamw --lr 1e-3 --max-tokens 128 "
        options += "--save-interval-updates 1 --keep-interval-updates 1 --disable-validation --num-workers 0 "
        options += f"--log-format json --log-interval 1 --max-update {updates}"
        command: list[str | Path] = [
            TOOLS / "fairseq-train",
            work / "bin/compression",
            "--user-dir",
            PLUGIN,
            *options.split(),
        ]
        losses = {}
        with subprocess.Popen(
            [*command, "--save-dir", scratch / save_dir], stdout=subprocess.PIPE, text=True
        ) as process:
            for line in process.stdout or ():
                if "train_inner" in line:
                    record = json.loads(line[line.index("{") :])
                    losses[int(record["num_updates"])] = record["loss"]
                    if len(losses) == kill_after:
                        with contextlib.suppress(subprocess.TimeoutExpired):
                            process.wait(rng.uniform(0, 0.5))
                        process.kill()
        require(process.returncode == (-9 if kill_after else 0), f"a training ended with status {process.returncode}")
        return losses

    expected = run("unbroken")
    attempts = [*(run("broken", rng.randint(2, 4)) for _ in range(kills)), run("broken")]
    require(all(attempt.items() <= expected.items() for attempt in attempts), "a resumed training logged other losses")
    require(set().union(*attempts) == expected.keys() and min(attempts[-1]) > 1, "the training did not resume")
    print(f"training: {kills} kills, resumed at updates {[min(attempt) for attempt in attempts[1:]]}; same losses")


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"error: {problem}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=Path("runs/quickstart"), help="the quickstart's work folder")
    parser.add_argument("--seed", type=int, default=1, help="of the moments")
    args = parser.parse_args()
    rng = random.Random(args.seed)
    with tempfile.TemporaryDirectory() as scratch:
        compression(args.work, Path(scratch), 20, rng)
        training(args.work, Path(scratch), 5, rng)


if __name__ == "__main__":
    main()
