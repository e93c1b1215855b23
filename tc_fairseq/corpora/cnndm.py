"""CNN/Daily Mail: stories, loose or in their archives, or tables of articles and highlights."""

import hashlib
import random
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from tc_fairseq.corpora.layout import Splits, existing
from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import is_archive, open_archive, read_member
from tc_fairseq.files.lines import clean, decode, read_lines
from tc_fairseq.files.records import read_table
from tc_fairseq.files.sides import Example

NAMES = {"train": ("train", "train"), "valid": ("validation", "val"), "test": ("test", "test")}  # CSV, URL list
SAMPLE_TEST, SAMPLE_VALID = 100, 50  # of a sample of CNN/DM that has no official sets

_HIGHLIGHT = "@highlight"
_FINAL_MARKS = tuple(".!?\"'”’)")


def read_splits(data: Path) -> Splits:
    folder = data / "cnndm"
    stories = sorted([*folder.glob("*stories"), *folder.glob("*/stories"), *folder.glob("*stories.tgz")])
    if any(folder.glob("train.csv*")):
        return {split: read_cnndm(existing(folder / f"{name}.csv")) for split, (name, _) in NAMES.items()}
    if (folder / "url_lists").is_dir():
        lists = {split: existing(folder / f"url_lists/all_{name}.txt") for split, (_, name) in NAMES.items()}
        return {split: chain(*[read_cnndm(path, urls) for path in stories]) for split, urls in lists.items()}
    # A story may also be in a table, so articles are told apart by their highlights.
    sample = {pair[1]: pair for path in [*stories, *sorted(folder.glob("*.csv*"))] for pair in read_cnndm(path)}
    if not sample:
        raise UserError(f"{folder} holds no stories or CSV files. examples/cnndm/README.md gives the layout.")
    pairs = random.Random(1).sample(list(sample.values()), len(sample))
    test, valid = min(SAMPLE_TEST, len(pairs) // 4), min(SAMPLE_VALID, len(pairs) // 4)
    return {"test": pairs[:test], "valid": pairs[test : test + valid], "train": pairs[test + valid :]}


def read_cnndm(path: Path, urls: Path | None = None) -> Iterator[Example]:
    """A CSV file, a story, or a folder or archive of stories. A list of `urls` picks the stories of one set."""
    if path.name.lower().removesuffix(".gz").endswith((".csv", ".tsv")):
        if urls:
            raise UserError(f"{path} is a table, but --urls picks among stories. Leave it out.")
        for number, row in read_table(path, ["article", "highlights"], quoting=True):
            yield _summarised(row["article"], row["highlights"].split("\n"), f"{path}, line {number}")
        return
    wanted = {f"{hashlib.sha1(url.encode()).hexdigest()}.story" for url in read_lines(urls)} if urls else None
    for name, lines in _stories(path, wanted):
        article, *highlights = re.split(rf"(?m)^{_HIGHLIGHT}$", "\n".join(lines))
        yield _summarised(" ".join(map(_closed, article.split("\n"))), highlights, name)


def _stories(path: Path, wanted: Collection[str] | None) -> Iterator[tuple[str, list[str]]]:
    def is_story(name: str) -> bool:  # macOS leaves a "._" file beside each file that it packs
        return name.endswith(".story") and not name.startswith(".") and (wanted is None or name in wanted)

    if path.is_dir():
        yield from ((str(file), list(read_lines(file))) for file in sorted(path.rglob("*")) if is_story(file.name))
    elif is_archive(path):
        with open_archive(path) as members:
            for name, file in members:
                if is_story(name.name):
                    where = f"{path}, {name}"
                    yield where, list(map(clean, decode(read_member(file, where), where).split("\n")))
    else:
        yield str(path), list(read_lines(path))


def _summarised(article: str, highlights: list[str], where: str) -> Example:
    summary = " ".join(filter(None, map(_closed, highlights)))
    if not summary:
        raise UserError(f"{where}: the article has no highlights. Give it some, or take it out.")
    return clean(article), summary


def _closed(line: str) -> str:
    """Captions and highlights lack a full stop, without which they would run into the next sentence."""
    line = clean(line).removesuffix(" .")
    return line if not line or line.endswith(_FINAL_MARKS) else f"{line}."
