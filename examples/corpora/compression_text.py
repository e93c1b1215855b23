"""Write a compression corpus as {train,valid,test}.{src,tgt}. The recipes' READMEs give the layouts of DATA.

Beside them goes text without pairs: plain/ to denoise, short/ and long/ for asides, and unlabelled.src to distil on.
"""

import argparse
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain, islice
from pathlib import Path

from corpora import google
from corpora.pairs import existing, write_pairs
from tc_fairseq.corpora.compression import Example, read_cnndm, read_gigaword
from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.text.sentences import split_sentences

Splits = Mapping[str, Iterable[Example]]  # the large corpora come as streams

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
        split: read_gigaword([existing(data / "gigaword" / name) for name in names])
        for split, names in GIGAWORD.items()
    }


def cnndm(data: Path) -> Splits:
    folder = data / "cnndm"
    stories = sorted([*folder.glob("*stories"), *folder.glob("*/stories"), *folder.glob("*stories.tgz")])
    if any(folder.glob("train.csv*")):
        return {split: read_cnndm(existing(folder / f"{name}.csv")) for split, (name, _) in CNNDM.items()}
    if (folder / "url_lists").is_dir():
        lists = {split: existing(folder / f"url_lists/all_{name}.txt") for split, (_, name) in CNNDM.items()}
        return {split: chain(*[read_cnndm(path, urls) for path in stories]) for split, urls in lists.items()}
    # A story may also be in a table, so articles are told apart by their highlights.
    sample = {pair[1]: pair for path in [*stories, *sorted(folder.glob("*.csv*"))] for pair in read_cnndm(path)}
    if not sample:
        raise UserError(f"{folder} holds no stories or CSV files. examples/cnndm/README.md gives the layout.")
    pairs = random.Random(1).sample(list(sample.values()), len(sample))
    test, valid = min(SAMPLE_TEST, len(pairs) // 4), min(SAMPLE_VALID, len(pairs) // 4)
    return {"test": pairs[:test], "valid": pairs[test : test + valid], "train": pairs[test + valid :]}


CORPORA: dict[str, Callable[[Path], Splits]] = {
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
    splits = CORPORA[corpus](data)
    write_pairs(output / "test", splits["test"], "src", "tgt")

    def news_crawl() -> Iterator[str]:
        return chain.from_iterable(map(read_lines, sorted(crawl.glob("news*"))))

    for split in ("train", "valid"):
        count = write_pairs(
            output / split, filter(all, splits[split]) if split == "train" else splits[split], "src", "tgt"
        )
        sources, summaries = output / f"{split}.src", output / f"{split}.tgt"
        texts: dict[str, Iterable[str]] = {
            "plain": chain(read_lines(sources), news_crawl() if split == "train" else ())
        }
        if corpus == "cnndm":
            texts["plain"] = paragraphs(read_lines(sources))
        elif corpus == "gigaword":  # headlines from one half of the set, and articles from the other: no pair
            texts["short"], texts["long"] = (
                islice(read_lines(summaries), count // 2),
                islice(read_lines(sources), count // 2, None),
            )
        else:
            shortest = sorted(read_lines(sources), key=lambda line: (", " in line, len(line)))
            texts["short"], texts["long"] = shortest[: max(1, int(count * SHORT_SHARE))], read_lines(sources)
        for name, lines in texts.items():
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
