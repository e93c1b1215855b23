"""Before anything long: check tools, data, disk and GPUs, and add this run to runs.jsonl in the work folder."""

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

PACKAGES = {"tc-fairseq", "fairseq", "fairseq-fixed", "torch", "numpy", "sacrebleu", "sacremoses", "subword-nmt"}


def problems(args: argparse.Namespace) -> list[str]:
    tools = ["tc-fairseq", "fairseq-train", "fairseq-preprocess", "flock", *["srun"] * ("SLURM_JOB_ID" in os.environ)]
    found = [f"{tool} is not on PATH." for tool in tools if not shutil.which(tool)]
    found += [f"{folder} is missing: see the recipe's README." for folder in args.data if not folder.is_dir()]
    used = sum(path.stat().st_size for path in Path().rglob("*") if path.is_file())
    if (free := shutil.disk_usage(".").free) + used < args.gigabytes * 1e9:
        found.append(f"this profile needs {args.gigabytes} GB, but {free / 1e9:.0f} GB are free. Use another --work.")
    if args.needs_gpu and not args.gpus:
        found.append("this profile is for GPUs, but torch finds none. Use --profile cpu, or check the driver.")
    return found


def record(args: argparse.Namespace) -> dict[str, object]:
    versions = {package.name.lower().replace("_", "-"): package.version for package in distributions()}
    git = ["git", "-C", str(Path(__file__).parent), "describe", "--always", "--dirty"]
    return {
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "options": args.options,
        "nodes": args.nodes,
        "gpus_per_node": args.gpus,
        "commit": shutil.which("git") and subprocess.run(git, capture_output=True, text=True).stdout.strip(),
        "versions": {
            "python": platform.python_version(),
            **{name: versions[name] for name in sorted(PACKAGES & versions.keys())},
        },
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, nargs="*", default=[], help="folders that must exist")
    parser.add_argument("--gigabytes", type=int, required=True)
    parser.add_argument("--needs-gpu", type=int, required=True)
    parser.add_argument("--nodes", type=int, required=True)
    parser.add_argument("--gpus", type=int, required=True)
    parser.add_argument("--options", required=True, help="those of the recipe")
    args = parser.parse_args()
    if found := problems(args):
        sys.exit("\n".join(f"error: {problem}" for problem in found))
    with Path("runs.jsonl").open("a", encoding="utf-8") as runs:
        print(json.dumps(record(args)), file=runs)


if __name__ == "__main__":
    main()
