"""Compression scores: ROUGE-1, ROUGE-2, ROUGE-L and ROUGE-Lsum F1, by rouge-score."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from importlib.metadata import version
from math import prod

import regex
from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from tc_fairseq.errors import UserError
from tc_fairseq.metrics.checks import STRAY_SHARE, check_texts
from tc_fairseq.metrics.scripts import UNSPACED, share_of_letters
from tc_fairseq.text.sentences import split_sentences

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")
MAX_COMPARISONS = 25_000_000  # for one line: ROUGE-L fills a table of each word against each, 200 MB at this size

_NOT_ASCII = regex.compile(r"[^\0-\x7f]")
_ACCENTED = regex.compile(r"[^\0-\x7f\P{L}]")
_WORD = regex.compile(
    rf"(?=[\p{{L}}\p{{N}}]){UNSPACED.pattern}\p{{M}}*|(?:(?!{UNSPACED.pattern})[\p{{L}}\p{{M}}\p{{N}}])+"
)


class _EnglishTokenizer:
    """rouge-score's tokeniser, asked once for each distinct word: stemming takes most of its time."""

    def __init__(self) -> None:
        self._tokenize_word = lru_cache(maxsize=1 << 17)(DefaultTokenizer(use_stemmer=True).tokenize)

    def tokenize(self, text: str) -> list[str]:
        return [token for word in text.split() for token in self._tokenize_word(word)]


class _UnicodeTokenizer:
    """Words of any script, unstemmed. In a script without spaces, each character is one."""

    def tokenize(self, text: str) -> list[str]:
        return _WORD.findall(text.casefold())


_TOKENIZERS: dict[str, _EnglishTokenizer | _UnicodeTokenizer] = {
    "english": _EnglishTokenizer(),
    "unicode": _UnicodeTokenizer(),
}


def tokeniser_for(references: Sequence[str]) -> str:
    """rouge-score's own sees only a-z and digits. Published scores of English rest on it, odd accents and all."""
    foreign = sum(share_of_letters([line], _NOT_ASCII) > 0.5 for line in references)
    accented = sum(bool(_ACCENTED.search(line)) for line in references)
    return "unicode" if foreign > STRAY_SHARE * len(references) or accented > max(3, len(references) / 4) else "english"


def are_paragraphs(references: Sequence[str]) -> bool:
    """Whether most have several sentences, so that ROUGE-Lsum applies."""
    return 2 * sum(len(split_sentences(reference)) > 1 for reference in references) > len(references)


def rouge_per_line(
    hypotheses: Sequence[str],
    references: Sequence[str],
    *more_references: Sequence[str],
    paragraphs: bool = False,
    tokenize: str | None = None,
) -> dict[str, list[float]]:
    """Each line's F1, against the best of its references. A corpus scores the mean of its lines."""
    check_texts(hypotheses, references, *more_references)
    tokenizer = _TOKENIZERS[tokenize or tokeniser_for(references)]
    for answers in (references, *more_references):
        _check_sizes(hypotheses, answers, tokenizer.tokenize)
    names = [*ROUGE_TYPES, "rougeLsum"] if paragraphs else ROUGE_TYPES
    scorer = RougeScorer(names, tokenizer=tokenizer)
    scores = [
        scorer.score_multi(list(map(_a_sentence_a_line, answers)), _a_sentence_a_line(hypothesis))
        for hypothesis, *answers in zip(hypotheses, references, *more_references, strict=True)
    ]
    return {name: [100.0 * score[name].fmeasure for score in scores] for name in names}


def _check_sizes(hypotheses: Sequence[str], references: Sequence[str], tokenize: Callable[[str], list[str]]) -> None:
    for number, pair in enumerate(zip(hypotheses, references, strict=True), 1):
        if prod(map(len, pair)) > MAX_COMPARISONS:
            # ROUGE-Lsum compares each sentence with each, even those without a word.
            ours, theirs = (len(tokenize(text)) + len(split_sentences(text)) for text in pair)
            if ours * theirs > MAX_COMPARISONS:
                raise UserError(
                    f"line {number} has {ours:,} words and sentence ends, and its reference {theirs:,}. ROUGE compares "
                    f"each with each, up to the limit of {MAX_COMPARISONS:,} pairs. Put one summary on each line."
                )


def _a_sentence_a_line(text: str) -> str:
    """As ROUGE-Lsum wants a summary. The other scores do not see the breaks."""
    return "\n".join(split_sentences(text))


def rouge_signature(references: int, tokenize: str = "english") -> str:
    """The settings behind the scores, in the manner of sacreBLEU's signature."""
    words = "stem:porter" if tokenize == "english" else f"tok:{tokenize}|stem:none"
    return f"nrefs:{references}|measure:f1|{words}|rouge-score:{version('rouge-score')}"
