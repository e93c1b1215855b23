"""CNN/Daily Mail: stories, loose or in their archives, or tables of articles and highlights."""

import hashlib
import random
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from tc_fairseq.corpora import hub
from tc_fairseq.corpora.layout import Splits, existing
from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import is_archive, open_archive, read_member
from tc_fairseq.files.delimited import read_table
from tc_fairseq.files.fields import field
from tc_fairseq.files.lines import clean, raw_lines, read_lines
from tc_fairseq.files.packing import plain_name, plain_suffix
from tc_fairseq.files.sides import Example
from tc_fairseq.files.tables import format_of, read_records

NAMES = {"train": ("train", "train"), "valid": ("validation", "val"), "test": ("test", "test")}  # CSV, URL list
HUB_CONFIG = "3.0.0"
SAMPLE_TEST, SAMPLE_VALID = 100, 50  # of a sample of CNN/DM that has no official sets

_HIGHLIGHT = "@highlight"
_FINAL_MARKS = tuple(".!?\"'”’)")


def read_splits(data: Path) -> Splits:
    folder = data / "cnndm"
    archives = [path for path in folder.glob("*stories.*") if is_archive(path)]
    stories = sorted([*folder.glob("*stories"), *folder.glob("*/stories"), *archives])
    if hub.shards(folder, "train", HUB_CONFIG):
        return {split: read_cnndm(hub.need_shards(folder, name, HUB_CONFIG)) for split, name in hub.SPLITS.items()}
    if any(folder.glob("train.csv*")):
        return {split: read_cnndm([existing(folder / f"{name}.csv")]) for split, (name, _) in NAMES.items()}
    if (folder / "url_lists").is_dir():
        lists = {split: existing(folder / f"url_lists/all_{name}.txt") for split, (_, name) in NAMES.items()}
        return {split: read_cnndm(stories, urls) for split, urls in lists.items()}
    # A story may also be in a table, so articles are told apart by their highlights.
    sample = {pair[1]: pair for pair in read_cnndm([*stories, *sorted(folder.glob("*.csv*"))])}
    if not sample:
        raise UserError(f"{folder} holds no stories or CSV files. examples/cnndm/README.md gives the layout.")
    pairs = random.Random(1).sample(list(sample.values()), len(sample))
    test, valid = min(SAMPLE_TEST, len(pairs) // 4), min(SAMPLE_VALID, len(pairs) // 4)
    return {"test": pairs[:test], "valid": pairs[test : test + valid], "train": pairs[test + valid :]}


def read_cnndm(paths: Sequence[Path], urls: Path | None = None) -> Iterator[Example]:
    """Tables, stories, or folders or archives of stories. A list of `urls` picks the stories of one set.

    A story that is in several places, such as an archive and its unpacked folder, comes once.
    """
    wanted = {f"{_sha1(url)}.story": url for url in read_lines(urls) if url} if urls else None
    seen: dict[str, str] = {}  # a story's name, and the hash of its text
    for path in paths:
        if format_of(path):
            if urls:
                raise UserError(f"{path} is a table, but --urls picks among stories. Leave it out.")
            yield from _table(path)
            continue
        for name, where, text in _stories(path, wanted):
            article, *highlights = re.split(rf"(?m)^{_HIGHLIGHT}$", "\n".join(map(clean, text.split("\n"))))
            story = _summarised(" ".join(map(_closed, article.split("\n"))), highlights, where)
            if name not in seen:
                seen[name] = _sha1(str(story))
                yield story
            elif seen[name] != _sha1(str(story)):
                raise UserError(f"{where} differs from an earlier story of that name. Remove or rename one of them.")
    if missing := [url for name, url in (wanted or {}).items() if name not in seen]:
        raise UserError(
            f"{urls} lists {len(missing):,} stories that are missing, the first for {missing[0]}. "
            "Name the stories of both CNN and the Daily Mail, or shorten the list."
        )


def _table(path: Path) -> Iterator[Example]:
    if format_of(path) in ("CSV", "TSV"):
        rows = read_table(path, ["article", "highlights"], quoting=True)
        records: Iterable[tuple[str, Any]] = ((f"{path}, line {number}", row) for number, row in rows)
    else:
        records = read_records(path)
    for where, row in records:
        yield _summarised(field(row, "article", str, where), field(row, "highlights", str, where).split("\n"), where)


def _stories(path: Path, wanted: Collection[str] | None) -> Iterator[tuple[str, str, str]]:
    """Each story's name, place and text."""

    def is_wanted(file: PurePath) -> bool:
        return wanted is None or plain_name(file) in wanted

    def is_story(file: PurePath) -> bool:  # macOS leaves a "._" file beside each file that it packs
        return plain_suffix(file) == ".story" and not file.name.startswith(".")

    if is_archive(path):
        with open_archive(path) as members:
            for name, member in members:
                if is_story(name) and is_wanted(name):
                    yield plain_name(name), f"{path}, {name}", read_member(member, f"{path}, {name}")
    else:
        files = filter(is_story, sorted(path.rglob("*", recurse_symlinks=True))) if path.is_dir() else [path]
        for file in filter(is_wanted, files):
            yield plain_name(file), str(file), "".join(raw_lines(file))


def _sha1(text: str) -> str:
    return hashlib.sha1(text.encode()).hexdigest()


def _summarised(article: str, highlights: list[str], where: str) -> Example:
    summary = " ".join(filter(None, map(_closed, highlights)))
    if not summary:
        raise UserError(f"{where}: the article has no highlights. Give it some, or take it out.")
    return clean(article), summary


def _closed(line: str) -> str:
    """Captions and highlights lack a full stop, without which they would run into the next sentence."""
    line = clean(line).removesuffix(" .")
    return line if not line or line.endswith(_FINAL_MARKS) else f"{line}."
