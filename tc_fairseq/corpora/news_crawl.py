"""English News Crawl, for the compressors to denoise."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from tc_fairseq.files.downloads import fetch
from tc_fairseq.files.lines import read_lines

URL = "https://data.statmt.org/news-crawl/en"


def download(output: Path, years: list[int]) -> None:
    """Download these years of English News Crawl."""
    for year in years:
        fetch(f"{URL}/news.{year}.en.shuffled.deduped.gz", output)


def read_news_crawl(folder: Path) -> Iterator[str]:
    return chain.from_iterable(map(read_lines, sorted(folder.glob("news*"))))
