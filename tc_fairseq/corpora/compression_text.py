"""What a compressor is trained and tested on, from any of the compression corpora."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from tc_fairseq.corpora import cnndm, gigaword, google
from tc_fairseq.corpora.layout import Splits, write_pairs
from tc_fairseq.corpora.news_crawl import read_news_crawl
from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.text.sentences import split_sentences

CORPORA: dict[str, Callable[[Path], Splits]] = {
    "google_compression": google.read_splits,
    "gigaword": gigaword.read_splits,
    "cnndm": cnndm.read_splits,
}
SHORT_SHARE = 0.35  # of the sentences, first those without a comma, stand for what has nothing to spare
PARAGRAPH_WORDS = 150  # with its noise, this still fits BART


def paragraphs(articles: Iterable[str]) -> Iterator[str]:
    for article in articles:
        words: list[str] = []
        for sentence in map(str.split, split_sentences(article)):
            if words and len(words) + len(sentence) > PARAGRAPH_WORDS:
                yield " ".join(words)
                words = []
            words += sentence
        yield " ".join(words)


def write_text(output: Path, corpus: str, data: Path, *, unlabelled: int = 0, news_crawl: Path | None = None) -> None:
    """Write a compression corpus as {train,valid,test}.{src,tgt}.

    Beside them goes text without pairs: plain/ to denoise, short/ and long/ for asides, and up to `unlabelled` lines
    of unlabelled.src to distil on. `news_crawl` is a folder of more plain text, by default DATA/news_crawl.
    Of Google's corpus, all/ has the restored pairs too.
    """
    splits, crawl = CORPORA[corpus](data), news_crawl or data / "news_crawl"
    write_pairs(output / "test", splits["test"], "src", "tgt")

    for split in ("train", "valid"):
        pairs = filter(all, splits[split]) if split == "train" else splits[split]
        count = write_pairs(output / split, pairs, "src", "tgt")
        sources, summaries = output / f"{split}.src", output / f"{split}.tgt"
        news = read_news_crawl(crawl) if split == "train" else ()
        texts: dict[str, Iterable[str]] = {"plain": chain(read_lines(sources), news)}
        if corpus == "cnndm":
            texts["plain"] = paragraphs(read_lines(sources))
        elif corpus == "gigaword":  # headlines from one half of the set, and articles from the other: no pair
            texts["short"] = islice(read_lines(summaries), count // 2)
            texts["long"] = islice(read_lines(sources), count // 2, None)
        else:
            shortest = sorted(read_lines(sources), key=lambda line: (", " in line, len(line)))
            texts["short"], texts["long"] = shortest[: max(1, int(count * SHORT_SHARE))], read_lines(sources)
        for name, lines in texts.items():
            (output / name).mkdir(exist_ok=True)
            write_lines(output / name / f"{split}.src", lines)

    if corpus == "google_compression":
        write_pairs(output / "all/train", google.all_pairs(splits), "src", "tgt")
        write_pairs(output / "all/valid", splits["valid"], "src", "tgt")

    restored = [source for source, _ in splits.get("restored", [])]
    random.Random(1).shuffle(restored)
    write_lines(output / "unlabelled.src", islice(chain(read_news_crawl(crawl), restored), unlabelled))
