"""Compression scores: ROUGE-1, ROUGE-2, ROUGE-L and ROUGE-Lsum F1, by rouge-score with stemming."""

from collections.abc import Sequence
from functools import lru_cache
from importlib.metadata import version

from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

from tc_fairseq.metrics.checks import check_parallel
from tc_fairseq.text.sentences import split_sentences

ROUGE_TYPES = ("rouge1", "rouge2", "rougeL")


class _CachedTokenizer:
    """rouge-score's tokeniser, asked once for each distinct word: stemming takes most of its time."""

    def __init__(self) -> None:
        self._tokenize_word = lru_cache(maxsize=1 << 17)(DefaultTokenizer(use_stemmer=True).tokenize)

    def tokenize(self, text: str) -> list[str]:
        return [token for word in text.split() for token in self._tokenize_word(word)]


_TOKENIZER = _CachedTokenizer()


def are_paragraphs(references: Sequence[str]) -> bool:
    """Whether most have several sentences, so that ROUGE-Lsum applies."""
    return 2 * sum(len(split_sentences(reference)) > 1 for reference in references) > len(references)


def rouge_per_line(
    hypotheses: Sequence[str], references: Sequence[str], *more_references: Sequence[str], paragraphs: bool = False
) -> dict[str, list[float]]:
    """Each line's F1, against the best of its references. A corpus scores the mean of its lines."""
    check_parallel(hypotheses, references, *more_references)
    names = [*ROUGE_TYPES, "rougeLsum"] if paragraphs else ROUGE_TYPES
    scorer = RougeScorer(names, tokenizer=_TOKENIZER)
    scores = [
        scorer.score_multi(list(map(_a_sentence_a_line, answers)), _a_sentence_a_line(hypothesis))
        for hypothesis, *answers in zip(hypotheses, references, *more_references, strict=True)
    ]
    return {name: [100.0 * score[name].fmeasure for score in scores] for name in names}


def _a_sentence_a_line(text: str) -> str:
    """As ROUGE-Lsum wants a summary. The other scores do not see the breaks."""
    return "\n".join(split_sentences(text))


def rouge_signature(references: int) -> str:
    """The settings behind the scores, in the manner of sacreBLEU's signature."""
    return f"nrefs:{references}|measure:f1|stem:porter|rouge-score:{version('rouge-score')}"
