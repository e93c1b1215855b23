"""The recipes' data steps: python -m tc_fairseq.corpora STEP OUTPUT ... Each recipe's README gives its DATA."""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path

import typer

from tc_fairseq.corpora import (
    compression_text,
    evidence,
    google,
    multi30k,
    news_crawl,
    nli,
    own_text,
    race,
    senteval,
    squad,
    translation_text,
    wmt,
)
from tc_fairseq.corpora.sampling import Sizes
from tc_fairseq.errors import UserError
from tc_fairseq.files.downloads import fetch
from tc_fairseq.files.lines import write_lines

GOOGLE = {"google_compression/json": google.URLS}
DOWNLOADS = {  # recipe: {folder of DATA: its files}
    "multi30k": {"multi30k": multi30k.URLS, **GOOGLE},
    "google_compression": GOOGLE,
    "squad": {"squad2": squad.URLS},
    "race": {"race": race.URLS},
    "nli": {"mnli": [nli.MNLI_URL], "hans": [nli.HANS_URL], "probing": senteval.URLS},
}
UNPACKING: dict[str, Callable[..., None]] = {"google_compression/json": google.lay_out, "mnli": nli.unpack_mnli}
CHECKSUMS = {nli.MNLI_URL: nli.MNLI_CHECKSUM}
READER_SETS = {"squad": squad.recipe_sets, "race": race.recipe_sets, "nli": nli.recipe_sets}

app = typer.Typer(help=__doc__, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.command("download-wmt")(wmt.download)
app.command("download-news-crawl")(news_crawl.download)
app.command("multi30k-german")(multi30k.write_german)
app.command("multi30k-french")(multi30k.write_french)
app.command("short-text")(evidence.write_short)
app.command("few-text")(evidence.write_few)
app.command("news-text")(evidence.write_news)
app.command("compression-text")(compression_text.write_text)
app.command("translation-text")(translation_text.write_text)
app.command("own-text")(own_text.write_side)


@app.command()
def download(output: Path, recipe: str) -> None:
    """Download a recipe's data sets, and lay them out as its --data expects them."""
    for folder, urls in DOWNLOADS[recipe].items():
        paths = [fetch(url, output / folder, CHECKSUMS.get(url)) for url in urls]
        if unpack := UNPACKING.get(folder):
            unpack(*paths)


@app.command()
def reader_sets(output: Path, recipe: str, data: Path, train: int, valid: int, test: int) -> None:
    """Write train, a valid set that is held out of it, and the test sets in test/, of these sizes; 0 is all."""
    (output / "test").mkdir(parents=True, exist_ok=True)
    for name, records in READER_SETS[recipe](data, Sizes(train, valid, test)).items():
        write_lines(output / name, map(json.dumps, records))


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "0"  # it would stop the hub's downloader, which these steps use for other sites only
    try:
        app()
    except UserError as error:
        sys.exit(f"error: {error}")
