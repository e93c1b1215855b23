"""Time tc_fairseq beside stock fairseq and CTranslate2 on this machine's CPU, and print the tables as Markdown.

Run it on a quiet machine, after `bash examples/multi30k/run.sh --systems plain,bbf,itc`, with the `benchmark` extra
installed. Every row is measured in a process of its own.
"""

import argparse
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarking import bart, commands, compressors, decoding, noising, t5, training
from benchmarking.measuring import isolated

PARTS = {
    "commands": commands.every_interface,  # first, while this process is small: a command's peak is at least ours
    "train-base": training.base,
    "train-small": training.small,
    "noise": noising.objectives,
    "decode-base": decoding.base,
    "decode-small": decoding.small,
    "t5": t5.news,
    "fusion": decoding.fusion,
    "compress": decoding.compressors,
    "bart": bart.articles,  # from the work folder of examples/cnndm, beside --work
    "selecting-speed": compressors.speed,  # from that of examples/google_compression, as is the next
    "selecting-quality": compressors.quality,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument(
        "--work", type=Path, default=Path("runs/multi30k"), help="the work folder of multi30k or evidence"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - PARTS.keys():
        parser.error(f"there is no part {', '.join(unknown)}")
    parts = arguments.parts or list(PARTS)
    needs_work = not all(part.endswith(("-base", "bart", "t5")) or part.startswith("selecting") for part in parts)
    if needs_work and not (arguments.work / "models/plain").is_dir():
        parser.error(f"{arguments.work} has no models. Run examples/multi30k/run.sh first, or only the base parts.")

    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "ctranslate2"))
    print(f"{len(os.sched_getaffinity(0))} cores of {platform.machine()}; {libraries}.\n")
    with tempfile.TemporaryDirectory() as scratch:
        if any(part.endswith(("-base", "fusion")) for part in parts):
            isolated("benchmarking.fixtures.make_base", Path(scratch))
        for part in parts:
            PARTS[part](arguments.work.resolve(), Path(scratch))


if __name__ == "__main__":
    main()
