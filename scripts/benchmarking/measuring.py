"""Run things in processes of their own, so that each has its own peak memory, and print the figures."""

import math
import multiprocessing
import os
import pkgutil
import re
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import tc_fairseq

PLUGIN = Path(tc_fairseq.__file__).parent


class Run(NamedTuple):
    result: Any
    seconds: float
    megabytes: float


def isolated(function: str, *arguments: object, **options: object) -> Run:
    """Call a function, given by its dotted name so that this process never imports what it needs."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_call, function, arguments, options).result()


def _call(function: str, arguments: Sequence[object], options: dict[str, object]) -> Run:
    tc_fairseq.tune_memory()  # as the commands do
    start = time.perf_counter()
    result = pkgutil.resolve_name(function)(*arguments, **options)
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())  # some containers report none
    return Run(result, time.perf_counter() - start, int(peak[0]) / 1024 if peak else math.nan)


def command_line(name: str, *arguments: object) -> list[str]:
    return [str(Path(sys.executable).with_name(name)), *map(str, arguments)]


def command(name: str, *arguments: object) -> Run:
    """Run a command of this environment. The result is all that it printed."""
    start = time.perf_counter()
    line = command_line(name, *arguments)
    with subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(line)} failed:\n{output[-3000:]}")
    return Run(output, time.perf_counter() - start, usage.ru_maxrss / 1024)


def data_folder(holding: str) -> Path:
    if not (folder := os.environ.get("TC_FAIRSEQ_DATA")):
        sys.exit(f"Set TC_FAIRSEQ_DATA to a folder with {holding}.")
    return Path(folder)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"### {title}\n\n| {' | '.join(header)} |\n|---|{'--:|' * (len(header) - 1)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
    print()
