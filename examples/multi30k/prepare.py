"""Write the recipe's plain text: translation/, compression/ and denoising/. README.md gives the layout of DATA."""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from restore import UNKNOWN, WORD, Restorer

from tc_fairseq.errors import UserError
from tc_fairseq.text.lines import read_lines, write_lines

Pairs = list[tuple[str, str]]

MULTI30K_SPLITS = {"train": "train", "valid": "val", "test": "test_2016_flickr"}
MAX_WORDS = 80
CASED_REPEATS = 3  # restored text is only nearly raw, so the few pairs that really are get more weight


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


def read_side(path: Path) -> list[str]:
    for candidate in (path, Path(f"{path}.gz")):
        if candidate.is_file():
            return list(read_lines(candidate))
    raise UserError(f"{path} is missing, also as .gz. examples/multi30k/README.md gives the layout of --data.")


def read_pairs(prefix: Path, source: str = "src", target: str = "tgt") -> Pairs:
    sources, targets = read_side(Path(f"{prefix}.{source}")), read_side(Path(f"{prefix}.{target}"))
    if len(sources) != len(targets):
        raise UserError(
            f"{prefix}.{source} has {len(sources):,} lines but {prefix}.{target} has {len(targets):,}. "
            "Fetch both again."
        )
    return list(zip(sources, targets, strict=True))


def write_pairs(prefix: Path, pairs: Pairs, *suffixes: str) -> None:
    prefix.parent.mkdir(parents=True, exist_ok=True)
    for side, suffix in enumerate(suffixes):
        write_lines(Path(f"{prefix}.{suffix}"), [pair[side] for pair in pairs])
    print(f"{prefix}: {len(pairs):,} lines")


def trainable(pairs: Pairs, held_out: HeldOut) -> Pairs:
    short = [pair for pair in pairs if all(pair) and len(pair[0].split()) <= MAX_WORDS]
    unseen = [pair for pair in short if pair[0] not in held_out]
    print(f"of {len(pairs):,} pairs, {len(pairs) - len(short)} are empty or long, {len(short) - len(unseen)} held out")
    return unseen


def prepare(data: Path, output: Path) -> None:
    captions = {split: read_pairs(data / "multi30k" / name, "en", "de") for split, name in MULTI30K_SPLITS.items()}
    google = data / "google_compression"
    news = {split: read_pairs(google / "cased" / split) for split in MULTI30K_SPLITS}

    held_out = HeldOut(source for source, _ in news["valid"] + news["test"])
    news["train"] = trainable(news["train"], held_out)
    if (google / "lower").is_dir():
        restorer = Restorer(source for source, _ in news["train"] + captions["train"])
        restored = (restorer.restore(*pair) for pair in trainable(read_pairs(google / "lower/train"), held_out))
        news["train"] = CASED_REPEATS * news["train"] + [pair for pair in restored if pair]

    for split in MULTI30K_SPLITS:
        write_pairs(output / "translation" / split, captions[split], "en", "de")
        write_pairs(output / "compression" / split, news[split], "src", "tgt")
    for split in ("train", "valid"):
        write_pairs(output / "denoising" / split, captions[split], "src")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    try:
        prepare(args.data, args.output)
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
