"""The texts of the evidence recipe, besides the captions as they are: with words lost, few of them, and news."""

import random
import shutil
from pathlib import Path

from tc_fairseq.corpora import wmt
from tc_fairseq.corpora.layout import read_pairs, write_pairs
from tc_fairseq.corpora.sampling import sampled
from tc_fairseq.corpora.translation_text import trainable, write_split
from tc_fairseq.files.lines import write_lines

SPLITS = ("train", "valid", "test")


def lose_words(line: str) -> tuple[str, str]:
    """The line without a random third of its words, and those words in their order. The line is its own seed."""
    words = line.split()
    lost = set(random.Random(line).sample(range(len(words)), round(len(words) / 3)))
    kept = (word for place, word in enumerate(words) if place not in lost)
    return " ".join(kept), " ".join(words[place] for place in sorted(lost))


def write_short(output: Path, text: Path) -> None:
    """Write TEXT's English-German in translation/, each source without a third of its words, and those in lost/."""
    (output / "lost").mkdir(parents=True, exist_ok=True)
    for split in SPLITS:
        lines = [(*lose_words(source), target) for source, target in read_pairs(text / split, "en", "de")]
        write_pairs(output / "translation" / split, ((kept, target) for kept, _, target in lines), "en", "de")
        write_lines(output / "lost" / split, (lost for _, lost, _ in lines))


def write_few(output: Path, text: Path, pairs: int) -> None:
    """Write TEXT's English-German with a sample of its training pairs."""
    for split in SPLITS:
        whole = read_pairs(text / split, "en", "de")
        write_pairs(output / split, sampled(whole, pairs) if split == "train" else whole, "en", "de")


def write_news(output: Path, data: Path, pairs: int) -> None:
    """Write a sample of DATA/ende_246k to train on (0 is all), newstest2013 to validate and newstest2014 to test."""
    training = list(filter(trainable, read_pairs(data / "ende_246k/train", "en", "de")))
    write_pairs(output / "train", sampled(training, pairs), "en", "de")
    scratch = output / "unpacked"
    for split in ("valid", "test"):
        write_split(output / split, "de", wmt.files(data, "de", split, scratch))
    shutil.rmtree(scratch, ignore_errors=True)
