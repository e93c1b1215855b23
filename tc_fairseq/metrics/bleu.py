"""Translation scores: sacreBLEU, the paper's multi-bleu, and chrF."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU, CHRF
lazy from sacremoses import MosesTokenizer

from tc_fairseq.metrics.checks import check_parallel

Lines = Sequence[str]


def bleu(hypotheses: Lines, references: Lines, *more_references: Lines) -> tuple[float, str]:
    """sacreBLEU with its default settings, and the signature that states them."""
    check_parallel(hypotheses, references, *more_references)
    metric = _sacrebleu()
    return metric.corpus_score(hypotheses, [references, *more_references]).score, str(metric.get_signature())


def multi_bleu(hypotheses: Lines, references: Lines, *more_references: Lines) -> float:
    """BLEU as Moses' multi-bleu.perl computes it: on the text as it is tokenised already, without smoothing."""
    check_parallel(hypotheses, references, *more_references)
    metric = BLEU(tokenize="none", smooth_method="none", force=True)
    return metric.corpus_score(hypotheses, [references, *more_references]).score


def moses_tokenised(lines: Lines, language: str) -> list[str]:
    """Plain text made ready for `multi_bleu`, as in the paper. Compounds are not split."""
    tokenizer = MosesTokenizer(language)
    return [tokenizer.tokenize(line, escape=False, return_str=True) for line in lines]


def chrf(hypotheses: Lines, references: Lines, *more_references: Lines) -> float:
    """chrF2 over character 6-grams."""
    check_parallel(hypotheses, references, *more_references)
    return CHRF().corpus_score(hypotheses, [references, *more_references]).score


def bleu_statistics(hypotheses: Lines, references: Lines, *more_references: Lines) -> list[int]:
    """Ten counts that add up over batches: hypothesis length, reference length, 4 n-gram matches, 4 n-gram totals."""
    return [
        sum(column) for column in zip(*bleu_statistics_per_line(hypotheses, references, *more_references), strict=True)
    ]


def bleu_statistics_per_line(hypotheses: Lines, references: Lines, *more_references: Lines) -> list[list[int]]:
    """The counts of `bleu_statistics` for each line."""
    check_parallel(hypotheses, references, *more_references)
    metric = _sacrebleu()
    scores = (
        metric.corpus_score([hypothesis], [[answer] for answer in answers])
        for hypothesis, *answers in zip(hypotheses, references, *more_references, strict=True)
    )
    return [[score.sys_len, score.ref_len, *score.counts, *score.totals] for score in scores]


def bleu_from_statistics(stats: Sequence[float]) -> float:
    """sacreBLEU from a sum of `bleu_statistics`."""
    length, reference_length, *ngrams = map(int, stats)
    return BLEU.compute_bleu(ngrams[:4], ngrams[4:], length, reference_length, smooth_method="exp").score


def _sacrebleu() -> BLEU:
    return BLEU(force=True)  # `force` only silences a warning about text that looks tokenised
