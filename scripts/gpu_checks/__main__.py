"""Check on this machine's GPUs what a CPU cannot show, and print the tables as Markdown.

results: losses, gradients and outputs against the CPU's. resume: a restarted training on all GPUs against an unbroken
one. training, decoding: speed at base size against stock fairseq's --fp16, for which the first GPU should be idle.
"""

import argparse
import logging
import os
import platform
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path

import torch

from gpu_checks import results, resume, speed
from gpu_checks.device import Device
from gpu_checks.report import Report
from gpu_checks.toys import SYSTEMS

PARTS = ("results", "resume", "training", "decoding")
MOST_JOBS = 16  # each process takes about 1 GB of the GPU's memory


def main() -> None:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser("check_gpu.sh", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--systems", default=",".join(SYSTEMS), help="whose results to check (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=min(cores, MOST_JOBS), help="most checks to run side by side")
    parser.add_argument("--simulated", action="store_true", help="run at toy size, on a simulated GPU")
    arguments = parser.parse_args()
    parts, systems, device = arguments.parts or PARTS, arguments.systems.split(","), Device(arguments.simulated)
    if unknown := set(parts) - set(PARTS) or set(systems) - SYSTEMS.keys():
        parser.error(f"there is no {', '.join(sorted(unknown))}. See --help.")
    if arguments.jobs < 1:
        parser.error("--jobs must be 1 or more.")
    if not (device.simulated or torch.cuda.is_available()):
        parser.error("torch finds no GPU. Check the driver, or give --simulated.")

    logging.disable(logging.WARNING)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers"))
    print(f"{device.description()}; {cores} cores of {platform.machine()}.")
    print(f"Python {platform.python_version()}, {libraries}, CUDA {torch.version.cuda}.\n", flush=True)
    start, report = time.perf_counter(), Report()
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        scratch = Path(folder)
        checks = {
            "resume": partial(resume.start, pool, device, scratch / "resume"),  # first, since it takes the longest
            "results": partial(results.start, pool, device, scratch / "results", systems),
            "training": partial(speed.start_training, pool, device, scratch / "training", arguments.jobs),
            "decoding": partial(speed.start_decoding, pool, device, scratch / "decoding"),
        }
        started = {part: check() for part, check in checks.items() if part in parts}
        pool.shutdown()  # what is timed has the machine to itself
        for part in filter(started.__contains__, PARTS):
            with report.part(part):
                started[part](report)
    print(f"{report.failures or 'No'} checks failed, in {time.perf_counter() - start:.0f} s.")
    sys.exit(bool(report.failures))


if __name__ == "__main__":
    main()
