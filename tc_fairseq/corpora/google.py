"""Google's sentence-compression pairs: reading and downloading them, and choosing those to train on."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tc_fairseq.corpora.google_lower import UNKNOWN, WORD, Restorer
from tc_fairseq.corpora.layout import Pairs, Splits, read_pairs, write_pairs
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import clean
from tc_fairseq.files.records import read_json_blocks
from tc_fairseq.files.sides import Example

SITE = "https://github.com/google-research-datasets/sentence-compression/raw/master/data"
FILES = ["comp-data.eval.json.gz", *(f"sent-comp.train{part:02}.json.gz" for part in range(1, 11))]
URLS = [f"{SITE}/{name}" for name in FILES]
HELD_OUT = 1000
MAX_WORDS = 80
CASED_REPEATS = 3  # restored text is only nearly raw, so the few pairs that really are get more weight


def read_google(path: str | Path) -> Iterator[Example]:
    for number, record in read_json_blocks(path):
        try:
            yield clean(record["graph"]["sentence"]), clean(record["compression"]["text"])
        except KeyError, TypeError, AttributeError:
            raise UserError(
                f"{path}, line {number}: the record lacks graph.sentence or compression.text. Check the file."
            ) from None


class HeldOut:
    """Recognises held-out sentences whatever their case, digits and tokenisation, and with <unk> for some words."""

    def __init__(self, sentences: Iterable[str]) -> None:
        self.containing: dict[str, set[str]] = defaultdict(set)
        for sentence in sentences:
            words = self.words(sentence)
            for word in words:
                self.containing[word].add("".join(words))

    @staticmethod
    def words(text: str) -> list[str]:
        return WORD.findall(text.lower().replace(" n't", "n't"))

    def __contains__(self, sentence: str) -> bool:
        fragments = [self.words(fragment) for fragment in sentence.split(UNKNOWN)]
        holders = [self.containing.get(word, set()) for fragment in fragments for word in fragment]
        if not holders or not all(holders):
            return False
        pattern = ".*".join("".join(fragment) for fragment in fragments)
        return any(re.fullmatch(pattern, letters) for letters in set.intersection(*holders))


def trainable(pairs: Pairs, held_out: HeldOut) -> Pairs:
    short = [pair for pair in pairs if all(pair) and len(pair[0].split()) <= MAX_WORDS]
    unseen = [pair for pair in short if pair[0] not in held_out]
    print(f"of {len(pairs):,} pairs, {len(pairs) - len(short)} are empty or long, {len(short) - len(unseen)} held out")
    return unseen


def read_splits(data: Path, cased_text: Iterable[str] = ()) -> dict[str, Pairs]:
    """`train`, `valid` and `test`; and as `restored`, the lower-cased copy made to look raw, if there is one."""
    folder = data / "google_compression"
    splits = {split: read_pairs(folder / "cased" / split) for split in ("train", "valid", "test")}
    held_out = HeldOut(source for source, _ in splits["valid"] + splits["test"])
    splits["train"], splits["restored"] = trainable(splits["train"], held_out), []
    if (folder / "lower").is_dir():
        restorer = Restorer([*(source for source, _ in splits["train"]), *cased_text])
        restored = (restorer.restore(*pair) for pair in trainable(read_pairs(folder / "lower/train"), held_out))
        splits["restored"] = [pair for pair in restored if pair]
    return splits


def all_pairs(splits: Splits) -> list[Example]:
    """The cased training pairs, and the restored ones if there are any."""
    cased, restored = list(splits["train"]), list(splits["restored"])
    return CASED_REPEATS * cased + restored if restored else cased


def lay_out(*downloads: Path) -> None:
    """Write cased/ beside the folder of the downloads."""
    folder = downloads[0].parents[1]
    evaluation, *parts = (list(read_google(path)) for path in downloads)
    write_pairs(folder / "cased/test", evaluation[:HELD_OUT], "src", "tgt")  # the usual test set
    write_pairs(folder / "cased/valid", evaluation[HELD_OUT:][-HELD_OUT:], "src", "tgt")
    write_pairs(folder / "cased/train", [pair for part in parts for pair in part], "src", "tgt")
