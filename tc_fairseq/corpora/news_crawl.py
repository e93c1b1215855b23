"""English News Crawl, for the compressors to denoise."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from tc_fairseq.files.downloads import fetch
from tc_fairseq.files.lines import read_lines

URL = "https://data.statmt.org/news-crawl/en"


def urls(years: Iterable[int]) -> list[str]:
    return [f"{URL}/news.{year}.en.shuffled.deduped.gz" for year in years]


def download(output: Path, years: list[int]) -> None:
    """Download these years of English News Crawl."""
    for url in urls(years):
        fetch(url, output)


def read_news_crawl(folder: Path) -> Iterator[str]:
    return chain.from_iterable(map(read_lines, sorted(folder.glob("news*"))))
