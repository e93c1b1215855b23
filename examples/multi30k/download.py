"""Download Multi30k and Google's sentence-compression pairs, and lay them out as `--data` expects them."""

import argparse
import itertools
from pathlib import Path

from corpora import google
from corpora.captions import SPLITS
from corpora.fetching import fetch

MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--multi30k-url", default=MULTI30K_URL)
    parser.add_argument("--google-url", default=google.URL)
    args = parser.parse_args()

    for split, language in itertools.product(SPLITS.values(), ("en", "de", "fr")):
        fetch(f"{args.multi30k_url}/{split}.{language}.gz", args.output / "multi30k")
    google.download(args.output, args.google_url)


if __name__ == "__main__":
    main()
