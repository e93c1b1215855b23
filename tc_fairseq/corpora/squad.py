"""SQuAD 1.1 and 2.0."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tc_fairseq.corpora import hub
from tc_fairseq.corpora.layout import need
from tc_fairseq.corpora.sampling import Sizes, grouped, held_out, sampled
from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import check_ids, checked, field
from tc_fairseq.files.packing import plain_suffix
from tc_fairseq.files.records import read_json
from tc_fairseq.files.tables import read_records

URLS = [f"https://rajpurkar.github.io/SQuAD-explorer/dataset/{split}-v2.0.json" for split in ("train", "dev")]


class Span(NamedTuple):
    text: str
    start: int  # in the passage's characters


class Question(NamedTuple):
    id: str
    passage: str  # exactly as in the file, since spans index it
    question: str
    gold: tuple[Span, ...] | None = None  # empty where there is no answer; None in an unlabelled set


def read_squad(path: str | Path) -> list[Question]:
    """The original JSON file, or the hub's Parquet or JSON lines, with a question a row."""
    questions: list[Question] = []
    if plain_suffix(path) in (".parquet", ".jsonl", ".ndjson"):
        questions = [_hub_question(record, where) for where, record in read_records(path)]
    else:
        for a, article in enumerate(field(read_json(path), "data", list, str(path)), 1):
            for p, paragraph in enumerate(field(article, "paragraphs", list, f"{path}, article {a}"), 1):
                questions += _questions(paragraph, f"{path}, article {a}, paragraph {p}")
    check_ids(questions, path)
    return questions


def check_spans(questions: Sequence[Question], path: object) -> None:
    """Training needs the offsets of the answers. Scoring needs only their text."""
    for question in questions:
        for text, start in question.gold or ():
            if start < 0 or not text.strip() or not question.passage.startswith(text, start):
                raise UserError(
                    f"{path}, question {question.id}: the passage does not have the answer {text!r:.60} at character "
                    f'{start}. Correct "answer_start", which counts characters from 0.'
                )


def _questions(paragraph: Any, where: str) -> Iterator[Question]:
    passage = field(paragraph, "context", str, where)
    for number, record in enumerate(field(paragraph, "qas", list, where), 1):
        here = f"{where}, question {number}"
        name, text = field(record, "id", str, here), field(record, "question", str, here)
        gold: tuple[Span, ...] | None = None
        if record.get("is_impossible") is True:
            gold = ()
        elif "answers" in record:
            answers = field(record, "answers", list, here)
            gold = tuple(Span(field(a, "text", str, here), field(a, "answer_start", int, here)) for a in answers)
        yield Question(name, passage, text, gold)


def _hub_question(record: Any, where: str) -> Question:
    name, passage, text = (field(record, key, str, where) for key in ("id", "context", "question"))
    if "answers" not in record:
        return Question(name, passage, text)
    texts, starts = (field(field(record, "answers", dict, where), key, list, where) for key in ("text", "answer_start"))
    if len(texts) != len(starts):
        raise UserError(f"{where}: there are {len(texts)} answers but {len(starts)} starts. Give one for each.")
    spans = (
        Span(checked(a, str, f"{where}: an answer"), checked(b, int, f"{where}: a start"))
        for a, b in zip(texts, starts, strict=True)
    )
    return Question(name, passage, text, tuple(spans))


def recipe_sets(data: Path, sizes: Sizes) -> dict[str, list[Any]]:
    def document(questions: list[Question]) -> Any:
        paragraphs = [
            {"context": passage, "qas": [record(question) for question in its]}
            for passage, its in grouped(questions, lambda question: question.passage).items()
        ]
        return {"data": [{"paragraphs": paragraphs}]}

    def record(question: Question) -> Any:
        answers = [{"text": text, "answer_start": start} for text, start in question.gold or ()]
        return {"id": question.id, "question": question.question, "answers": answers}

    def read(name: str, hub_name: str) -> list[Question]:
        files = hub.shards(data / "squad2", hub_name, "squad_v2") or [need(data, f"squad2/{name}*.json*")]
        return [question for file in files for question in read_squad(file)]

    # Nearly every passage of the dev set has unanswerable questions, and the threshold depends on their share.
    sets = held_out(read("train", "train"), sizes, lambda q: q.passage, lambda q: not q.gold)
    sets["test/squad"] = sampled(read("dev", "validation"), sizes.test)
    return {f"{name}.json": [document(questions)] for name, questions in sets.items()}
