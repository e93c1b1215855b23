"""Write a reader recipe's data: train, a valid set that is held out of it, and the test sets in test/."""

import argparse
import json
import random
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tc_fairseq.corpora.nli import Pair, read_nli
from tc_fairseq.corpora.race import Choice, read_race
from tc_fairseq.corpora.squad import Question, read_squad
from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import field
from tc_fairseq.files.lines import write_lines
from tc_fairseq.files.records import read_json_lines

NUMBERED_LABELS = {"mnli": ("neutral", "contradiction", "entailment"), "hans": ("non-entailment", "entailment")}


class Sizes(NamedTuple):
    """0 is all that there is."""

    train: int
    valid: int
    test: int


def grouped[T](examples: Sequence[T], key: Callable[[T], str]) -> dict[str, list[T]]:
    groups = defaultdict(list)
    for example in examples:
        groups[key(example)].append(example)
    return groups


def held_out[T](
    examples: Sequence[T], sizes: Sizes, passage: Callable[[T], str], like_test: Callable[[T], bool] = bool
) -> dict[str, list[T]]:
    """The two sets share no passage. Validation takes first the passages that have an example `like_test`."""
    groups = list(grouped(examples, passage).values())
    random.Random(1).shuffle(groups)
    valid, taken = list[T](), set()
    for index in sorted(range(len(groups)), key=lambda index: not any(map(like_test, groups[index]))):
        if len(valid) < min(sizes.valid or len(examples), max(1, len(examples) // 10)):
            valid += groups[index]
            taken.add(index)
    train = [example for index, group in enumerate(groups) if index not in taken for example in group]
    return {"train": train[: sizes.train or None], "valid": valid}


def sampled[T](examples: list[T], size: int) -> list[T]:
    if not 0 < size < len(examples):
        return examples
    return [examples[index] for index in sorted(random.Random(1).sample(range(len(examples)), size))]


def find(data: Path, *patterns: str) -> Path | None:
    return next((path for pattern in patterns for path in sorted(data.glob(pattern))), None)


def need(data: Path, *patterns: str) -> Path:
    if path := find(data, *patterns):
        return path
    raise UserError(f"{data} has no {' or '.join(patterns)}. The recipe's README gives the layout of --data.")


def squad(data: Path, sizes: Sizes) -> dict[str, list[Any]]:
    def document(questions: list[Question]) -> Any:
        paragraphs = [
            {"context": passage, "qas": [record(question) for question in its]}
            for passage, its in grouped(questions, lambda question: question.passage).items()
        ]
        return {"data": [{"paragraphs": paragraphs}]}

    def record(question: Question) -> Any:
        answers = [{"text": text, "answer_start": start} for text, start in question.gold or ()]
        return {"id": question.id, "question": question.question, "answers": answers}

    # Nearly every passage of the dev set has unanswerable questions, and the threshold depends on their share.
    sets = held_out(read_squad(need(data, "squad2/train*.json*")), sizes, lambda q: q.passage, lambda q: not q.gold)
    sets["test/squad"] = sampled(read_squad(need(data, "squad2/dev*.json*")), sizes.test)
    return {f"{name}.json": [document(questions)] for name, questions in sets.items()}


def race(data: Path, sizes: Sizes) -> dict[str, list[Any]]:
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

    root = need(data, "race/RACE", "race/RACE*.tar.gz")
    sets = held_out(read_race(root / "train"), sizes, lambda choice: choice.passage)
    sets["test/race"] = sampled(read_race(root / "test"), sizes.test)
    return {f"{name}.jsonl": records(choices) for name, choices in sets.items()}


def read_pairs(path: Path) -> list[Pair]:
    """Also the layout of some redistributions, with "document", "query" and a numbered "label"."""
    records = list(read_json_lines(path)) if path.name in ("train.jsonl", "dev.jsonl", "test.jsonl") else []
    if not (records and isinstance(records[0][1], dict) and "document" in records[0][1]):
        return read_nli(path)
    labels, pairs = dict(enumerate(NUMBERED_LABELS[path.parent.name])), []
    for line, record in records:
        where = f"{path}, line {line}"
        if (label := field(record, "label", int, where)) not in labels:
            raise UserError(f"{where}: {label} is no label. Give a number below {len(labels)}.")
        premise, hypothesis = (field(record, key, str, where) for key in ("document", "query"))
        pairs.append(Pair(str(line), premise, hypothesis, labels[label]))
    return pairs


def nli(data: Path, sizes: Sizes) -> dict[str, list[Any]]:
    def files(split: str) -> tuple[str, str]:
        return f"mnli/*{split}.jsonl*", f"mnli/{split}.tsv*"

    sets = held_out(read_pairs(need(data, *files("train"))), sizes, lambda pair: pair.premise)
    tests = {
        "matched": need(data, *files("dev_matched"), "mnli/dev.jsonl"),
        "mismatched": find(data, *files("dev_mismatched")),
        "hans": find(data, "hans/*heuristics_evaluation_set.*"),
        "hans_pairs": find(data, "hans/test.jsonl"),
    }
    sets |= {f"test/{name}": sampled(read_pairs(path), sizes.test) for name, path in tests.items() if path}
    keys = ("pairID", "sentence1", "sentence2", "gold_label", "heuristic")
    return {f"{name}.jsonl": [dict(zip(keys, pair, strict=True)) for pair in pairs] for name, pairs in sets.items()}


def main() -> None:
    recipes = {"squad": squad, "race": race, "nli": nli}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("recipe", choices=recipes)
    parser.add_argument("data", type=Path)
    parser.add_argument("sizes", type=int, nargs=3, help="examples to train, validate and test on; 0 is all")
    args = parser.parse_args()
    try:
        (args.output / "test").mkdir(parents=True, exist_ok=True)
        for name, records in recipes[args.recipe](args.data, Sizes(*args.sizes)).items():
            write_lines(args.output / name, map(json.dumps, records))
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
