"""Write Multi30k's English-French pairs as plain text."""

import argparse
import sys
from pathlib import Path

from corpora.captions import read_captions
from corpora.pairs import write_pairs
from tc_fairseq.errors import UserError


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    try:
        for split, pairs in read_captions(args.data, "fr").items():
            write_pairs(args.output / split, pairs, "en", "fr")
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
