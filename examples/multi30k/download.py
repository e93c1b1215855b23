"""Download Multi30k and Google's sentence-compression pairs, and lay them out as `--data` expects them."""

import argparse
import gzip
import itertools
import json
import sys
from collections.abc import Iterator
from pathlib import Path

import pooch

from tc_fairseq.text.lines import write_lines

MULTI30K_URL = "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw"
GOOGLE_URL = "https://github.com/google-research-datasets/sentence-compression/raw/master/data"
HELD_OUT = 1000


def fetch(base_url: str, name: str, folder: Path) -> Path:
    """Download a gzip file, unless it is there. We know no checksums for these files, so gzip's own must do."""
    try:
        path = Path(pooch.retrieve(f"{base_url}/{name}", known_hash=None, fname=name, path=folder))
        with gzip.open(path) as stream:
            while stream.read(1 << 20):
                pass
    except (OSError, EOFError) as error:
        (folder / name).unlink(missing_ok=True)
        sys.exit(f"error: could not download {base_url}/{name}: {error}. Try again, or give the files with --data.")
    return path


def read_google_pairs(path: Path) -> Iterator[tuple[str, str]]:
    """The file holds indented JSON objects with an empty line between them."""
    with gzip.open(path, "rt", encoding="utf-8", newline="\n") as stream:
        for is_gap, lines in itertools.groupby(stream, key=str.isspace):
            if not is_gap:
                record = json.loads("".join(lines))
                yield " ".join(record["graph"]["sentence"].split()), " ".join(record["compression"]["text"].split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--multi30k-url", default=MULTI30K_URL)
    parser.add_argument("--google-url", default=GOOGLE_URL)
    args = parser.parse_args()

    for split, language in itertools.product(("train", "val", "test_2016_flickr"), ("en", "de")):
        fetch(args.multi30k_url, f"{split}.{language}.gz", args.output / "multi30k")

    google = args.output / "google_compression"

    def google_pairs(name: str) -> list[tuple[str, str]]:
        return list(read_google_pairs(fetch(args.google_url, f"{name}.json.gz", google / "json")))

    evaluation = google_pairs("comp-data.eval")
    splits = {
        "test": evaluation[:HELD_OUT],  # the usual test set
        "valid": evaluation[HELD_OUT:][-HELD_OUT:],
        "train": [pair for part in range(1, 11) for pair in google_pairs(f"sent-comp.train{part:02}")],
    }
    (google / "cased").mkdir(exist_ok=True)
    for split, pairs in splits.items():
        write_lines(google / f"cased/{split}.src", [source for source, _ in pairs])
        write_lines(google / f"cased/{split}.tgt", [target for _, target in pairs])


if __name__ == "__main__":
    main()
