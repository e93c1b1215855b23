"""Translation scores: sacreBLEU, the paper's multi-bleu, and chrF."""

from collections.abc import Sequence
from typing import Any

import regex
from sacrebleu.metrics import BLEU, CHRF
lazy from sacremoses import MosesTokenizer

from tc_fairseq.errors import UserError
from tc_fairseq.metrics.checks import check_texts
from tc_fairseq.metrics.scripts import UNSPACED, share_of_letters

Lines = Sequence[str]

_UNSPACED_SHARE = 0.2  # of the letters: names and terms are often in the Latin script
_HAN = regex.compile(r"\p{Han}")
_LONG_RUN = regex.compile(f"{UNSPACED.pattern}{{12,}}")  # longer than a word


def bleu(
    hypotheses: Lines, references: Lines, *more_references: Lines, tokenize: str | None = None
) -> tuple[float, str]:
    """sacreBLEU, and the signature that states its settings. By default the references' script picks the tokeniser."""
    metric = _sacrebleu(tokenize or tokeniser_for(references))
    return _corpus_score(metric, hypotheses, references, *more_references), str(metric.get_signature())


def multi_bleu(hypotheses: Lines, references: Lines, *more_references: Lines) -> float:
    """BLEU as Moses' multi-bleu.perl computes it: on the text as it is tokenised already, without smoothing.

    Text in a script without spaces, if nothing has cut it into words, is cut as `bleu` cuts it.
    """
    tokenize = tokeniser_for(references)
    if tokenize == "13a" or _is_segmented(references):
        tokenize = "none"
    return _corpus_score(_sacrebleu(tokenize, smooth_method="none"), hypotheses, references, *more_references)


def moses_tokenised(lines: Lines, language: str) -> list[str]:
    """Plain text made ready for `multi_bleu`, as in the paper. Compounds are not split."""
    tokenizer = MosesTokenizer(language)
    return [tokenizer.tokenize(line, escape=False, return_str=True) for line in lines]


def chrf(hypotheses: Lines, references: Lines, *more_references: Lines) -> float:
    """chrF2 over character 6-grams."""
    return _corpus_score(CHRF(), hypotheses, references, *more_references)


def tokeniser_for(references: Lines) -> str:
    """sacreBLEU's default, 13a, would take a whole sentence of Chinese, Japanese or Thai for one word."""
    unspaced = share_of_letters(references, UNSPACED)
    if unspaced < _UNSPACED_SHARE:
        return "13a"
    return "zh" if share_of_letters(references, _HAN) > 0.95 * unspaced else "char"


def bleu_statistics(hypotheses: Lines, references: Lines, *more_references: Lines) -> list[int]:
    """Ten counts that add up over batches: hypothesis length, reference length, 4 n-gram matches, 4 n-gram totals."""
    return [
        sum(column) for column in zip(*bleu_statistics_per_line(hypotheses, references, *more_references), strict=True)
    ]


def bleu_statistics_per_line(
    hypotheses: Lines, references: Lines, *more_references: Lines, tokenize: str | None = None
) -> list[list[int]]:
    """The counts of `bleu_statistics` for each line."""
    check_texts(hypotheses, references, *more_references)
    metric = _sacrebleu(tokenize or tokeniser_for(references))
    scores = (
        metric.corpus_score([hypothesis], [[answer] for answer in _present(answers) if answer is not None])
        for hypothesis, *answers in zip(hypotheses, references, *more_references, strict=True)
    )
    return [[score.sys_len, score.ref_len, *score.counts, *score.totals] for score in scores]


def bleu_from_statistics(stats: Sequence[float]) -> float:
    """sacreBLEU from a sum of `bleu_statistics`."""
    length, reference_length, *ngrams = map(int, stats)
    return BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, reference_length, smooth_method="exp").score


def _corpus_score(metric: Any, hypotheses: Lines, *references: Lines) -> float:
    check_texts(hypotheses, *references)
    by_line = map(_present, zip(*references, strict=True))
    return metric.corpus_score(hypotheses, list(zip(*by_line, strict=True))).score


def _present(answers: Sequence[str]) -> list[str | None]:
    """A line's references, with None for an empty one, whose length of 0 would lift the penalty on a short output."""
    present = [answer if answer.strip() else None for answer in answers]
    return present if any(present) else list(answers)


def _is_segmented(references: Lines) -> bool:
    """Whether spaces have been put between words: then they are on most lines, and no run is as long as a clause."""
    cut = sum(line.count(" ") >= 3 and not _LONG_RUN.search(line) for line in references)
    return 2 * cut > len(references)


def _sacrebleu(tokenize: str, smooth_method: str = "exp") -> BLEU:
    if tokenize not in BLEU.TOKENIZERS:
        raise UserError(f"sacreBLEU has no tokeniser {tokenize}. Give one of {', '.join(BLEU.TOKENIZERS)}.")
    try:
        # `force` only silences a warning about text that looks tokenised.
        return BLEU(tokenize=tokenize, smooth_method=smooth_method, force=True)
    except (RuntimeError, ImportError) as error:  # it names the package to install
        raise UserError(f"sacreBLEU cannot load the tokeniser {tokenize}: {' '.join(str(error).split())}") from None
