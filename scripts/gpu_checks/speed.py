"""Training and decoding speed on one GPU, against stock fairseq in fp16."""

import math
import random
import signal
import subprocess
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch
from benchmarking import engines, fixtures
from benchmarking.decoding import LENGTH
from benchmarking.training import COMMON, OURS, STOCK, logged_spans, tokens_and_seconds

from gpu_checks.device import FIRST_GPU, Device
from gpu_checks.report import Finding, Report, Row, attempted
from gpu_checks.toys import SHAPE, flags, stacks


class Size(NamedTuple):
    name: str
    vocabulary: int
    shape: Mapping[str, object]
    nat_shape: Mapping[str, object]
    pairs: int  # all updates fall into the first epoch
    max_tokens: int
    loader_workers: int
    span: int  # updates between two lines of the log
    warm_up_spans: int
    timed_spans: int
    lines: Mapping[int, int]  # how many are decoded, by batch size


BASE = Size(
    "base size", fixtures.VOCABULARY_SIZE, {}, {}, 100_000, 4096, 2, 25, 16, 8, {1: 4, 128: 256, 512: 1024, 2048: 2048}
)
TOY = Size("toy size", 100, SHAPE, stacks("nat"), 200, 256, 0, 2, 2, 2, {1: 1, 4: 4})
STOCK_NAME = "stock fairseq `--fp16`"


def start_training(pool: Executor, device: Device, scratch: Path, jobs: int) -> Callable[[Report], None]:
    size = TOY if device.simulated else BASE
    data = pool.submit(
        fixtures.binarise_random_corpus, scratch, random.Random(1), pairs=size.pairs, size=size.vocabulary
    )
    systems = {
        STOCK_NAME: [*STOCK, "--fp16"],
        "`transformer_plain`": [*OURS, "transformer_plain"],
        "`transformer_bbf`": [*OURS, "transformer_bbf"],
        "`itc_transformer`": [*OURS, "itc_transformer", *flags(size.nat_shape)],
    }
    warm_up, timed = size.warm_up_spans * size.span, size.timed_spans * size.span
    options = [
        *(scratch, *COMMON, *flags(size.shape), "--save-dir", scratch / "unused", "--distributed-world-size", 1),
        *("--max-tokens", size.max_tokens, "--num-workers", size.loader_workers, "--log-interval", size.span),
        *("--max-update", warm_up + size.span + timed),
    ]

    def finish(report: Report) -> None:
        data.result()
        names, rows, speeds = list(systems), [], {}

        def measured(name: str, run: PausedTraining) -> Finding:
            spans = run.finish()[-size.timed_spans :]
            tokens, seconds = tokens_and_seconds(spans)
            speeds[name] = tokens / seconds
            against = f"{speeds[name] / speeds[STOCK_NAME]:.2f}x" if STOCK_NAME in speeds else ""
            figures = [f"{speeds[name]:,.0f}", against, f"{1000 * seconds / len(spans):.1f}", spans[-1]["loss"]]
            return Finding(figures, passed=math.isfinite(float(spans[-1]["loss"])))

        for group in (names[first : first + jobs] for first in range(0, len(names), jobs)):
            with ExitStack() as stack:
                runs = [PausedTraining(device.fairseq_train(*options, *systems[name]), stack) for name in group]
                warm_up_side_by_side(runs, size.warm_up_spans)
                rows += [attempted([name], partial(measured, name, run)) for name, run in zip(group, runs, strict=True)]
        report.table(
            f"Training speed, {size.name}",
            ["System", "Target tokens/s", "Against stock", "ms an update", "Last loss"],
            rows,
            f"`fairseq-train --max-tokens {size.max_tokens} --num-workers {size.loader_workers}` on one GPU and random "
            f"text, ours in its default precision: {timed} updates timed, after {warm_up + size.span} to warm up.",
        )

    return finish


class PausedTraining:
    """A fairseq-train that warms up beside others, and is then held until it has the GPU to itself."""

    def __init__(self, command: Sequence[str], cleanup: ExitStack) -> None:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.process, self.log = cleanup.enter_context(process), ""
        cleanup.callback(process.kill)

    def pause_after(self, spans: int) -> None:
        for line in self.process.stdout or ():
            self.log += line
            if not (spans := spans - len(logged_spans(line))):
                self.process.send_signal(signal.SIGSTOP)
                return

    def finish(self) -> list[dict[str, Any]]:
        """All spans of its log. The first after the warm-up includes the pause."""
        self.process.send_signal(signal.SIGCONT)
        self.log += "".join(self.process.stdout or ())
        if self.process.wait():
            raise RuntimeError(f"fairseq-train failed:\n{self.log[-4000:]}")
        return logged_spans(self.log)


def warm_up_side_by_side(runs: Sequence[PausedTraining], spans: int) -> None:
    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(lambda run: run.pause_after(spans), runs))


def start_decoding(pool: Executor, device: Device, scratch: Path) -> Callable[[Report], None]:
    size = TOY if device.simulated else BASE
    words, vocabulary = fixtures.numbered_words(size.vocabulary)
    rng = random.Random(1)
    lines = [" ".join(rng.choices(words, k=LENGTH)) for _ in range(max(size.lines.values()))]
    job = engines.Job(scratch / "ours", scratch / "peers", lines, tuple(size.lines), LENGTH, device=FIRST_GPU)

    def save_models() -> None:
        scratch.mkdir()
        fixtures.save_random_model(job.folder, "transformer_plain", vocabulary, size.shape)
        fixtures.save_stock(job.folder, job.peers)

    saved = pool.submit(save_models)

    def finish(report: Report) -> None:
        saved.result()
        stock = cache(lambda: engines.stock_translator(job, fp16=True))
        ours = cache(lambda: engines.our_model(job, "float16").translate)
        speeds: list[tuple[float, float]] = []

        def speed(translate: Callable[..., list[str]], batch: int, passes: int) -> float:
            seconds, output = engines.fastest(
                [partial(translate, lines[: size.lines[batch]], batch_size=batch)], passes
            )
            if (lengths := {len(line.split()) for line in output}) - {LENGTH - 1, LENGTH}:
                raise RuntimeError(f"the length is forced to {LENGTH} tokens, but outputs have {sorted(lengths)}.")
            return len(output) * LENGTH / seconds

        def figures(theirs: float, own: float) -> list[str]:
            return [f"{theirs:,.0f}", f"{own:,.0f}", f"{own / theirs:.2f}x"]

        def measured(batch: int) -> Finding:
            speeds.append((speed(stock(), batch, passes=1), speed(ours(), batch, passes=3)))
            torch.cuda.empty_cache()
            return Finding(figures(*speeds[-1]), passed=True)

        with device.in_use():
            rows = [attempted([f"{batch:,}"], partial(measured, batch)) for batch in size.lines]
        if speeds:
            rows.append(Row(["Each one's best"], figures(*map(max, zip(*speeds, strict=True))), passed=True))
        report.table(
            f"Decoding speed, {size.name}",
            ["Batch size", "Stock's tokens/s", "Our tokens/s", "Against stock"],
            rows,
            f"From text to text in float16 on one GPU, at beam {engines.BEAM}, with random weights and outputs forced "
            f"to {LENGTH} tokens. After a pass to warm up, stock's next pass and the median of our next three.",
        )

    return finish
