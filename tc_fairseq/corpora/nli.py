"""MNLI, as GLUE's TSV or the original JSON lines, and HANS, which has the same two layouts; or the hub's tables."""

import logging
import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tc_fairseq.corpora import hub
from tc_fairseq.corpora.layout import find
from tc_fairseq.corpora.sampling import Sizes, held_out, sampled
from tc_fairseq.errors import UserError
from tc_fairseq.files.delimited import read_table
from tc_fairseq.files.fields import check_ids, field
from tc_fairseq.files.output import open_output
from tc_fairseq.files.records import read_json_lines
from tc_fairseq.files.tables import format_of, read_records

logger = logging.getLogger(__name__)

LABELS = ("entailment", "neutral", "contradiction")
NON_ENTAILMENT = "non-entailment"  # HANS's label for the other two
NO_CONSENSUS = "-"
NUMBERED_LABELS = {"mnli": ("neutral", "contradiction", "entailment"), "hans": ("non-entailment", "entailment")}

MNLI_URL = "https://cims.nyu.edu/~sbowman/multinli/multinli_1.0.zip"
MNLI_CHECKSUM = "sha256:049f507b9e36b1fcb756cfd5aeb3b7a0cfcb84bf023793652987f7e7e0957822"  # TensorFlow Datasets'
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
    for index, (where, record) in enumerate(_records(Path(path))):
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


def _records(path: Path) -> Iterator[tuple[str, Any]]:
    if format_of(path) not in ("JSON lines", "Parquet"):
        # In the TSV files a quotation mark is text, and is often left open.
        rows = read_table(path, ["sentence1", "sentence2"], quoting=format_of(path) == "CSV")
        return ((f"{path}, line {line}", row) for line, row in rows)
    records = list(read_records(path))
    if not all(isinstance(record, dict) and "premise" in record and "sentence1" not in record for _, record in records):
        return iter(records)
    # On the hub, -1 is the label of a whole set whose labels are withheld, or of a pair without a consensus.
    is_labelled = any(record.get("label", -1) != -1 for _, record in records)
    return ((where, _from_hub(record, where, is_labelled)) for where, record in records)


def _from_hub(record: dict[str, Any], where: str, is_labelled: bool) -> dict[str, Any]:
    premise, hypothesis = field(record, "premise", str, where), field(record, "hypothesis", str, where)
    record = record | {"sentence1": premise, "sentence2": hypothesis}
    if is_labelled:
        labels = {
            -1: NO_CONSENSUS,
            **dict(enumerate(("entailment", NON_ENTAILMENT) if "heuristic" in record else LABELS)),
        }
        label = record.get("label")
        record["gold_label"] = (
            label if isinstance(label, str) else labels.get(field(record, "label", int, where), str(label))
        )
    return record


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
    def mnli(split: str, hub_split: str, *others: str) -> list[Path]:
        if found := hub.shards(data / "mnli", hub_split, "mnli"):
            return found
        return list(filter(None, [find(data, f"mnli/*{split}.jsonl*", f"mnli/{split}.tsv*", *others)]))

    def read(paths: list[Path]) -> list[Pair]:
        return [pair for path in paths for pair in _read_any(path)]

    train, matched = mnli("train", "train"), mnli("dev_matched", "validation_matched", "mnli/dev.jsonl")
    if not (train and matched):
        missing = "dev_matched" if train else "train"
        raise UserError(f"{data}/mnli has no {missing} set. The recipe's README gives the layout of --data.")
    sets = held_out(read(train), sizes, lambda pair: pair.premise)
    tests = {
        "matched": matched,
        "mismatched": mnli("dev_mismatched", "validation_mismatched"),
        "hans": sorted(data.glob("hans/*heuristics_evaluation_set.*"))[:1],
        "hans_pairs": list(data.glob("hans/test.jsonl")),
    }
    sets |= {f"test/{name}": sampled(read(paths), sizes.test) for name, paths in tests.items() if paths}
    keys = ("pairID", "sentence1", "sentence2", "gold_label", "heuristic")
    return {f"{name}.jsonl": [dict(zip(keys, pair, strict=True)) for pair in pairs] for name, pairs in sets.items()}
