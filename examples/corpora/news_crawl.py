"""Download English News Crawl, for the compressors to denoise."""

import argparse
from pathlib import Path

from corpora.fetching import fetch

URL = "https://data.statmt.org/news-crawl/en"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("years", type=int, nargs="+")
    args = parser.parse_args()
    for year in args.years:
        fetch(f"{URL}/news.{year}.en.shuffled.deduped.gz", args.output)
