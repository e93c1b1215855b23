"""Write a compression corpus as {train,valid,test}.{src,tgt}. The recipes' READMEs give the layouts of DATA.

Beside them goes text without pairs: plain/ to denoise, short/ and long/ for asides, and unlabelled.src to distil on.
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path

from corpora import google
from corpora.pairs import existing, write_pairs
from tc_fairseq.errors import UserError
from tc_fairseq.text.corpora import Example, read_cnndm, read_gigaword
from tc_fairseq.text.lines import read_lines, write_lines
from tc_fairseq.text.sentences import split_sentences

Splits = dict[str, Sequence[Example]]

GIGAWORD = {
    "train": ("train.article.txt", "train.title.txt"),
    "valid": ("valid.article.filter.txt", "valid.title.filter.txt"),
    "test": ("input.txt", "task1_ref0.txt"),
}
CNNDM = {"train": ("train", "train"), "valid": ("validation", "val"), "test": ("test", "test")}  # CSV, URL list
SAMPLE_TEST, SAMPLE_VALID = 100, 50  # of a sample of CNN/DM that has no official sets
SHORT_SHARE = 0.35  # of the sentences, first those without a comma, stand for what has nothing to spare
PARAGRAPH_WORDS = 150  # with its noise, this still fits BART


def gigaword(data: Path) -> Splits:
    return {
        split: list(read_gigaword([existing(data / "gigaword" / name) for name in names]))
        for split, names in GIGAWORD.items()
    }


def cnndm(data: Path) -> Splits:
    folder = data / "cnndm"
    stories = sorted([*folder.glob("*stories"), *folder.glob("*/stories"), *folder.glob("*stories.tgz")])
    if any(folder.glob("train.csv*")):
        return {split: list(read_cnndm(existing(folder / f"{name}.csv"))) for split, (name, _) in CNNDM.items()}
    if (folder / "url_lists").is_dir():
        lists = {split: existing(folder / f"url_lists/all_{name}.txt") for split, (_, name) in CNNDM.items()}
        return {split: [pair for path in stories for pair in read_cnndm(path, urls)] for split, urls in lists.items()}
    # A story may also be in a table, so articles are told apart by their highlights.
    sample = {pair[1]: pair for path in [*stories, *sorted(folder.glob("*.csv*"))] for pair in read_cnndm(path)}
    if not sample:
        raise UserError(f"{folder} holds no stories or CSV files. examples/cnndm/README.md gives the layout.")
    pairs = random.Random(1).sample(list(sample.values()), len(sample))
    test, valid = min(SAMPLE_TEST, len(pairs) // 4), min(SAMPLE_VALID, len(pairs) // 4)
    return {"test": pairs[:test], "valid": pairs[test : test + valid], "train": pairs[test + valid :]}


CORPORA: dict[str, Callable[[Path], Mapping[str, Sequence[Example]]]] = {
    "google_compression": google.read_splits,
    "gigaword": gigaword,
    "cnndm": cnndm,
}


def paragraphs(articles: Iterable[str]) -> Iterator[str]:
    for article in articles:
        words: list[str] = []
        for sentence in map(str.split, split_sentences(article)):
            if words and len(words) + len(sentence) > PARAGRAPH_WORDS:
                yield " ".join(words)
                words = []
            words += sentence
        yield " ".join(words)


def prepare(output: Path, corpus: str, data: Path, crawl: Path, unlabelled: int) -> None:
    splits: Splits = dict(CORPORA[corpus](data))
    splits["train"] = [pair for pair in splits["train"] if all(pair)]
    for split in ("train", "valid", "test"):
        write_pairs(output / split, splits[split], "src", "tgt")

    def news_crawl() -> Iterator[str]:
        return chain.from_iterable(map(read_lines, sorted(crawl.glob("[!.]*"))))

    for split in ("train", "valid"):
        sources, summaries = zip(*splits[split], strict=True)
        plain: Iterable[str] = sources
        if corpus == "cnndm":
            plain = paragraphs(sources)
        elif split == "train":
            plain = chain(sources, news_crawl())
        # Headlines are a genre of their own. They come from one half of the set and articles from the other: no pair.
        half = (len(sources) + 1) // 2
        shortest = sorted(sources, key=lambda line: (", " in line, len(line)))[
            : max(1, int(len(sources) * SHORT_SHARE))
        ]
        short, long = (summaries[:half], sources[-half:]) if corpus == "gigaword" else (shortest, sources)
        for name, lines in (("plain", plain), ("short", short), ("long", long)):
            (output / name).mkdir(exist_ok=True)
            write_lines(output / name / f"{split}.src", lines)

    restored = [source for source, _ in splits.get("restored", [])]
    random.Random(1).shuffle(restored)
    write_lines(output / "unlabelled.src", islice(chain(news_crawl(), restored), unlabelled))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("data", type=Path)
    parser.add_argument("--unlabelled", type=int, default=0, help="most lines of unlabelled.src")
    parser.add_argument("--news-crawl", type=Path, help="a folder of more plain text (default: DATA/news_crawl)")
    args = parser.parse_args()
    try:
        prepare(args.output, args.corpus, args.data, args.news_crawl or args.data / "news_crawl", args.unlabelled)
    except UserError as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
