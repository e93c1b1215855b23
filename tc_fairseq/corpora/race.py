"""RACE: a JSON file for each passage, in folders or in an archive; one passage a line; or the hub's tables."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from tc_fairseq.corpora import hub
from tc_fairseq.corpora.layout import need
from tc_fairseq.corpora.sampling import Sizes, grouped, held_out, sampled
from tc_fairseq.errors import UserError
from tc_fairseq.files.archives import is_archive, open_archive, read_member
from tc_fairseq.files.fields import check_ids, checked, field
from tc_fairseq.files.packing import plain_suffix
from tc_fairseq.files.records import parse_json, read_json
from tc_fairseq.files.tables import read_records

logger = logging.getLogger(__name__)

URLS = ["https://www.cs.cmu.edu/~glai1/data/race/RACE.tar.gz"]
LEVELS = ("middle", "high")
SPLITS = ("train", "dev", "test")


class Choice(NamedTuple):
    id: str  # the passage's, and the question's number from 0: high10024.txt-2
    passage: str
    question: str
    options: tuple[str, ...]
    gold: str | None = None  # a letter


def level_of(choice: Choice) -> str | None:
    return next((level for level in LEVELS if choice.id.startswith(level)), None)


def read_race(path: str | Path, *more_shards: Path) -> list[Choice]:
    """A path may go on inside an archive, as in RACE.tar.gz/test/high. Nothing is unpacked."""
    records = _as_passages(hub.read_shards([Path(path), *more_shards])) if more_shards else _records(Path(path))
    passages = [_choices(record, where) for where, record in records]
    if skipped := passages.count([]):
        logger.warning("%s: skipped %d of %d passages, which have no questions", path, skipped, len(passages))
    choices = [choice for passage in passages for choice in passage]
    check_ids(choices, path)
    return choices


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    if archive := next(filter(is_archive, (path, *path.parents)), None):
        members = sorted(_members(archive, path.relative_to(archive).as_posix()))
        _require_one_split({part for name, _ in members for part in name.parts}, path)
        yield from ((f"{archive}/{name}", parse_json(data, f"{archive}/{name}")) for name, data in members)
    elif path.is_dir():
        files = sorted(name for file in path.rglob("*") if _is_passage(name := file.relative_to(path)))
        _require_one_split({part for name in files for part in name.parts}, path)
        yield from ((str(path / name), read_json(path / name)) for name in files)
    else:
        yield from _as_passages(read_records(path))


def _as_passages(records: Iterator[tuple[str, Any]]) -> Iterator[tuple[str, Any]]:
    """The hub has a row for each question. Those of one passage become one record, as in the original files."""
    passages: dict[str, tuple[str, dict[str, Any]]] = {}
    for where, row in records:
        if not (isinstance(row, dict) and "example_id" in row):
            yield where, row
            continue
        name, article = field(row, "example_id", str, where), field(row, "article", str, where)
        _, passage = passages.setdefault(name, (where, defaultdict(list, id=name, article=article)))
        if passage["article"] != article:
            raise UserError(f"{where}: an earlier row has another article as {name}. Give each its own example_id.")
        passage["questions"].append(field(row, "question", str, where))
        passage["options"].append(field(row, "options", list, where))
        if "answer" in row:
            passage["answers"].append(row["answer"])
    yield from passages.values()


def _is_passage(name: Path | PurePosixPath) -> bool:
    return plain_suffix(name) in (".txt", ".json") and not name.name.lower().startswith((".", "readme"))


def _members(archive: Path, inside: str) -> Iterator[tuple[PurePosixPath, str]]:
    with open_archive(archive) as members:
        for name, file in members:
            if _is_passage(name) and (inside == "." or f"/{inside}/" in f"/{name}"):
                yield name, read_member(file, f"{archive}/{name}")


def _require_one_split(folders: set[str], path: Path) -> None:
    if len(splits := [split for split in SPLITS if split in folders]) > 1:
        raise UserError(f"{path} holds the sets {', '.join(splits)}. Name one, as in {path / splits[-1]}.")


def _choices(record: Any, where: str) -> list[Choice]:
    name, passage = field(record, "id", str, where), field(record, "article", str, where)
    questions, options = field(record, "questions", list, where), field(record, "options", list, where)
    answers = field(record, "answers", list, where) if "answers" in record else [None] * len(questions)
    if not len(questions) == len(options) == len(answers):
        raise UserError(
            f"{where}: there are {len(questions)} questions, {len(options)} lists of options and {len(answers)} "
            "answers. Give each question its options and its answer."
        )
    choices = []
    for number, (question, offered, gold) in enumerate(zip(questions, options, answers, strict=True)):
        here = f"{where}, question {number + 1}"
        choice = Choice(f"{name}-{number}", passage, checked(question, str, here), checked_options(offered, here), gold)
        if gold is not None and gold not in list(LETTERS[: len(offered)]):
            raise UserError(f"{here}: the answer {gold!r:.40} is no option's letter. Give one of A, B, C and so on.")
        choices.append(choice)
    return choices


def checked_options(options: Any, where: str) -> tuple[str, ...]:
    if not 2 <= len(checked(options, list, f"{where}: the options")) <= len(LETTERS):
        raise UserError(f"{where}: the number of options is {len(options)}. Give from 2 to {len(LETTERS)}.")
    return tuple(checked(option, str, f"{where}: an option") for option in options)


def recipe_sets(data: Path, sizes: Sizes) -> dict[str, list[Any]]:
    def records(choices: list[Choice]) -> list[Any]:
        return [
            {
                "id": name,
                "article": its[0].passage,
                "questions": [choice.question for choice in its],
                "options": [choice.options for choice in its],
                "answers": [choice.gold for choice in its],
            }
            for name, its in grouped(choices, lambda choice: choice.id.rpartition("-")[0]).items()
        ]

    def read(split: str) -> list[Choice]:
        if hub.shards(data / "race", "train", "all"):
            return read_race(*hub.need_shards(data / "race", split, "all"))
        return read_race(need(data, "race/RACE", "race/RACE*.tar*", "race/RACE*.tgz") / split)

    sets = held_out(read("train"), sizes, lambda choice: choice.passage)
    sets["test/race"] = sampled(read("test"), sizes.test)
    return {f"{name}.jsonl": records(choices) for name, choices in sets.items()}
