"""MNLI, as GLUE's TSV or the original JSON lines, and HANS, which has the same two layouts."""

import logging
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tc_fairseq.corpora.layout import find, need
from tc_fairseq.corpora.sampling import Sizes, held_out, sampled
from tc_fairseq.errors import UserError
from tc_fairseq.files.delimited import read_table
from tc_fairseq.files.fields import check_ids, field
from tc_fairseq.files.output import open_output
from tc_fairseq.files.records import read_json_lines
from tc_fairseq.files.tables import format_of

logger = logging.getLogger(__name__)

LABELS = ("entailment", "neutral", "contradiction")
NON_ENTAILMENT = "non-entailment"  # HANS's label for the other two
NO_CONSENSUS = "-"
NUMBERED_LABELS = {"mnli": ("neutral", "contradiction", "entailment"), "hans": ("non-entailment", "entailment")}

MNLI_URL = "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip"
MNLI_SETS = ("train", "dev_matched", "dev_mismatched")
HANS_URL = "https://raw.githubusercontent.com/tommccoy1/hans/master/heuristics_evaluation_set.txt"


class Pair(NamedTuple):
    id: str  # its pairID, or else its number from 0. MNLI repeats a few, which become 63735n#2 and so on
    premise: str
    hypothesis: str
    gold: str | None = None
    heuristic: str | None = None


def read_nli(path: str | Path) -> list[Pair]:
    pairs, seen = [], Counter[str]()
    for index, (line, record) in enumerate(_records(Path(path))):
        where = f"{path}, line {line}"
        premise, hypothesis = field(record, "sentence1", str, where), field(record, "sentence2", str, where)
        gold = field(record, "gold_label", str, where).strip().lower() if "gold_label" in record else None
        if gold not in (*LABELS, NON_ENTAILMENT, NO_CONSENSUS, None):
            raise UserError(f"{where}: {gold!r:.40} is no label. Give {', '.join(LABELS)} or {NON_ENTAILMENT}.")
        heuristic = field(record, "heuristic", str, where) if record.get("heuristic") else None
        name = str(record.get("pairID", record.get("pairid", index)))
        seen[name] += 1
        pairs.append(Pair(name if seen[name] == 1 else f"{name}#{seen[name]}", premise, hypothesis, gold, heuristic))

    kept = [pair for pair in pairs if pair.gold != NO_CONSENSUS]
    if skipped := len(pairs) - len(kept):
        logger.warning("%s: skipped %d of %d pairs, which are labelled %s", path, skipped, len(pairs), NO_CONSENSUS)
    check_ids(kept, path)
    return kept


def _records(path: Path) -> Iterator[tuple[int, Any]]:
    if format_of(path) == "JSON lines":
        return read_json_lines(path)
    # In the TSV files a quotation mark is text, and is often left open.
    return read_table(path, ["sentence1", "sentence2"], quoting=format_of(path) == "CSV")


def unpack_mnli(archive: Path) -> None:
    """Only members that we name are written, so an archive has no say in where."""
    try:
        with zipfile.ZipFile(archive) as members:
            for name in (f"multinli_1.0_{split}.jsonl" for split in MNLI_SETS):
                with members.open(f"multinli_1.0/{name}") as source, open_output(archive.with_name(name)) as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        archive.unlink()
        raise UserError(f"{archive.name} is not MNLI: {error}. Try again, or give the files with --data.") from None


def _read_any(path: Path) -> list[Pair]:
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


def recipe_sets(data: Path, sizes: Sizes) -> dict[str, list[Any]]:
    def files(split: str) -> tuple[str, str]:
        return f"mnli/*{split}.jsonl*", f"mnli/{split}.tsv*"

    sets = held_out(_read_any(need(data, *files("train"))), sizes, lambda pair: pair.premise)
    tests = {
        "matched": need(data, *files("dev_matched"), "mnli/dev.jsonl"),
        "mismatched": find(data, *files("dev_mismatched")),
        "hans": find(data, "hans/*heuristics_evaluation_set.*"),
        "hans_pairs": find(data, "hans/test.jsonl"),
    }
    sets |= {f"test/{name}": sampled(_read_any(path), sizes.test) for name, path in tests.items() if path}
    keys = ("pairID", "sentence1", "sentence2", "gold_label", "heuristic")
    return {f"{name}.jsonl": [dict(zip(keys, pair, strict=True)) for pair in pairs] for name, pairs in sets.items()}
