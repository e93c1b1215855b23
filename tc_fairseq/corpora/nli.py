"""MNLI, as GLUE's TSV or the original JSON lines, and HANS, which has the same two layouts."""

import logging
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from tc_fairseq.errors import UserError
from tc_fairseq.files.fields import check_ids, field
from tc_fairseq.files.records import read_json_lines, read_table

logger = logging.getLogger(__name__)

LABELS = ("entailment", "neutral", "contradiction")
NON_ENTAILMENT = "non-entailment"  # HANS's label for the other two
NO_CONSENSUS = "-"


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
    suffixes = {suffix.lower() for suffix in path.suffixes}
    if suffixes & {".jsonl", ".json"}:
        return read_json_lines(path)
    # In the TSV files a quotation mark is text, and is often left open.
    return read_table(path, ["sentence1", "sentence2"], quoting=".csv" in suffixes)
