"""Download a reader recipe's data sets, and lay them out as `--data` expects them."""

import argparse
import shutil
import sys
import zipfile
from pathlib import Path

from corpora.fetching import fetch
from tc_fairseq.corpora.senteval import TASKS
from tc_fairseq.files.output import open_output

SQUAD = "https://rajpurkar.github.io/SQuAD-explorer/dataset"
SENTEVAL = "https://raw.githubusercontent.com/facebookresearch/SentEval/main/data/probing"
# recipe: {folder: addresses}
FILES = {
    "squad": {"squad2": [f"{SQUAD}/train-v2.0.json", f"{SQUAD}/dev-v2.0.json"]},
    "race": {"race": ["https://www.cs.cmu.edu/~glai1/data/race/RACE.tar.gz"]},
    "nli": {
        "mnli": ["https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip"],
        "hans": ["https://raw.githubusercontent.com/tommccoy1/hans/master/heuristics_evaluation_set.txt"],
        "probing": [f"{SENTEVAL}/{task}.txt" for task in TASKS],
    },
}
MNLI_SETS = ("train", "dev_matched", "dev_mismatched")


def unpack_mnli(archive: Path) -> None:
    """Only members that we name are written, so an archive has no say in where."""
    try:
        with zipfile.ZipFile(archive) as members:
            for name in (f"multinli_1.0_{split}.jsonl" for split in MNLI_SETS):
                with members.open(f"multinli_1.0/{name}") as source, open_output(archive.with_name(name)) as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, KeyError) as error:
        archive.unlink()
        sys.exit(f"error: {archive.name} is not MNLI: {error}. Try again, or give the files with --data.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("recipe", choices=FILES)
    args = parser.parse_args()
    for folder, addresses in FILES[args.recipe].items():
        for address in addresses:
            if (path := fetch(address, args.output / folder)).suffix == ".zip":
                unpack_mnli(path)


if __name__ == "__main__":
    main()
