"""Prepare and compress 250,000 pairs, and ten times as many, with the WMT14 recipe's own commands."""

import argparse
import os
import shlex
import shutil
import subprocess
import tempfile
from collections import defaultdict
from itertools import cycle, islice, takewhile
from pathlib import Path

from benchmarking.measuring import PLUGIN, Run, command, print_table
from tc_fairseq.files.lines import read_lines, write_lines

SIZES = (250_000, 2_500_000)


def preparation(data: Path) -> list[list[str]]:
    """What the recipe does between its preflight and its first training."""
    recipe = ["bash", str(PLUGIN.parent / "examples/wmt14_en_de/run.sh"), "--systems", "plain", "--data", str(data)]
    lines = subprocess.check_output([*recipe, "--dry-run"], text=True).partition("# text/translation\n")[2].splitlines()
    return list(map(shlex.split, takewhile(lambda line: not line.startswith("# checkpoints"), lines)))


def measure(size: int, corpus: Path, held_out: Path, compressor: Path) -> dict[str, list[Run]]:
    data = Path.cwd() / "data"
    (loose := data / "wmt/en-de").mkdir(parents=True)
    for path in held_out.glob("newstest201[34]*"):
        shutil.copy(path, loose)
    for side in ("en", "de"):
        lines = (line for path in cycle(corpus.glob(f"train.{side}*")) for line in read_lines(path))
        write_lines(loose / f"corpus.{side}", islice(lines, size))

    runs, step = defaultdict(list), "text/translation"
    compress = ["tc-fairseq", "compress", str(compressor), "-i", f"{step}/train.en", "-o", "out", "--shards", "shards"]
    for words in [*preparation(data), ["#", "compressions"], [*compress, "--precision", "int8"]]:
        if words[0] == "#":
            step = words[1]
        elif words[0] in ("mkdir", "rm"):
            subprocess.run(words, check=True)
        else:
            runs[step].append(command(*words))
    return runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with train.en and train.de, which are repeated as needed")
    parser.add_argument("held_out", type=Path, help="a folder with newstest2013 and newstest2014")
    parser.add_argument("compressor", type=Path, help="an itc_compressor's model folder")
    paths = [path.resolve() for path in vars(parser.parse_args()).values()]

    os.environ["PYTHONPATH"] = str(PLUGIN.parent)
    rows: dict[str, list[str]] = defaultdict(list)
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            for step, runs in measure(size, *paths).items():
                rows[step] += [f"{sum(r.seconds for r in runs):,.0f}", f"{max(r.megabytes for r in runs):,.0f}"]
    header = [f"{size:,} pairs: {unit}" for size in SIZES for unit in ("seconds", "peak MB")]
    print_table("A large corpus", ["Step", *header], ([f"`{step}`", *cells] for step, cells in rows.items()))


if __name__ == "__main__":
    main()
