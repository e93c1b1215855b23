"""Write the recipe's plain text: translation/, compression/ and denoising/. README.md gives the layout of DATA."""

import argparse
import sys
from pathlib import Path

from corpora import google
from corpora.captions import read_captions
from corpora.pairs import write_pairs
from tc_fairseq.errors import UserError

CASED_REPEATS = 3  # restored text is only nearly raw, so the few pairs that really are get more weight


def prepare(data: Path, output: Path) -> None:
    captions = read_captions(data, "de")
    news = google.read_splits(data, [source for source, _ in captions["train"]])
    if news["restored"]:
        news["train"] = CASED_REPEATS * news["train"] + news["restored"]

    for split in captions:
        write_pairs(output / "translation" / split, captions[split], "en", "de")
        write_pairs(output / "compression" / split, news[split], "src", "tgt")
    for split in ("train", "valid"):
        write_pairs(output / "denoising" / split, captions[split], "src")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    try:
        prepare(args.data, args.output)
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
