"""Before anything long: check tools, data, disk, GPUs and downloads, and add this run to runs.jsonl."""

import argparse
import json
import os
import platform
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from importlib.metadata import distributions
from pathlib import Path

lazy from huggingface_hub import constants

from tc_fairseq.errors import UserError
from tc_fairseq.files.downloads import probe
lazy from tc_fairseq.corpora import google, news_crawl, wmt
lazy from tc_fairseq.pretrained.hugging_face import Repository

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


def unreachable(steps: Sequence[Sequence[str]]) -> list[str]:
    """What is wrong with the addresses of these steps. Each is a function of scripts/steps, and its arguments."""
    models, urls = [], []
    for step in steps:
        match step:
            case ["take_compressor", name]:
                models += [] if Path(name).exists() else [name]
            case ["corpus", "download-wmt", language, "--url", site]:
                urls += wmt.urls(language, site)
            case ["corpus", "download-news-crawl", *years]:
                urls += news_crawl.urls(map(int, years))
            case ["corpus", "download", "google_compression"]:
                urls += google.URLS
            case _:
                raise ValueError(f"the addresses of {step} are not known. Add them here.")
    found = failures(lambda name: Repository(name).file("config.json"), models)
    constants.HF_HUB_OFFLINE = False  # it is meant for models, and the corpora's steps ignore it too
    return found + failures(probe, urls)


def failures(attempt: Callable[[str], object], addresses: Sequence[str]) -> list[str]:
    def failure(address: str) -> str:
        try:
            attempt(address)
        except UserError as error:
            return str(error)
        return ""

    with ThreadPoolExecutor(8) as threads:
        return list(filter(None, threads.map(failure, addresses)))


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
    parser.add_argument("--download", type=shlex.split, action="append", default=[], help="a step that is yet to run")
    args = parser.parse_args()
    if found := problems(args) or unreachable(args.download):
        sys.exit("\n".join(f"error: {problem}" for problem in found))
    with Path("runs.jsonl").open("a", encoding="utf-8") as runs:
        print(json.dumps(record(args)), file=runs)


if __name__ == "__main__":
    main()
