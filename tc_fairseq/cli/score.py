"""tc-fairseq score: compare system output with references."""

import json
from statistics import fmean
from typing import Annotated

import typer

from tc_fairseq.errors import UserError
from tc_fairseq.files.lines import read_lines
lazy from tc_fairseq.metrics import bleu as metric
lazy from tc_fairseq.metrics.rouge import are_paragraphs, rouge_per_line, rouge_signature
lazy from tc_fairseq.metrics.significance import paired_bootstrap

app = typer.Typer(no_args_is_help=True, help="Score system output against references.")

References = Annotated[list[str], typer.Option(metavar="FILE", help="References, one a line. Repeat for several sets.")]
Hypotheses = Annotated[str, typer.Option(metavar="FILE", help="System output, one a line; - is standard input.")]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="Another system's output, to test the difference by paired bootstrap."),
]
Moses = Annotated[
    str | None, typer.Option(metavar="LANG", help="For multi-bleu, first tokenise with Moses' rules, such as de.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_LABELS = {
    "bleu": "sacreBLEU",
    "multi_bleu": "multi-bleu",
    "chrf": "chrF",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "rougeL": "ROUGE-L",
    "rougeLsum": "ROUGE-Lsum",
}


@app.command()
def bleu(
    ref: References, hyp: Hypotheses = "-", baseline: Baseline = None, moses: Moses = None, as_json: AsJson = False
) -> None:
    """sacreBLEU, multi-bleu and chrF. --baseline tests sacreBLEU."""
    texts = _read_parallel(*ref, hyp, baseline)
    references = [texts[file] for file in ref]

    score, signature = metric.bleu(texts[hyp], *references)
    tokenised = [metric.moses_tokenised(text, moses) if moses else text for text in (texts[hyp], *references)]
    scores = {"bleu": score, "multi_bleu": metric.multi_bleu(*tokenised), "chrf": metric.chrf(texts[hyp], *references)}
    p_value = None
    if baseline is not None:
        ours, theirs = (metric.bleu_statistics_per_line(texts[file], *references) for file in (hyp, baseline))
        p_value = paired_bootstrap(ours, theirs, metric.bleu_from_statistics)
    _report(scores, p_value, signature, as_json=as_json)


@app.command()
def rouge(ref: References, hyp: Hypotheses = "-", baseline: Baseline = None, as_json: AsJson = False) -> None:
    """ROUGE-1, ROUGE-2, ROUGE-L and, for paragraphs, ROUGE-Lsum: F1, with stemming. --baseline tests ROUGE-1."""
    texts = _read_parallel(*ref, hyp, baseline)
    references = [texts[file] for file in ref]

    ours = rouge_per_line(texts[hyp], *references, paragraphs=are_paragraphs(references[0]))
    p_value = None
    if baseline is not None:
        p_value = paired_bootstrap(ours["rouge1"], rouge_per_line(texts[baseline], *references)["rouge1"])
    _report({name: fmean(lines) for name, lines in ours.items()}, p_value, rouge_signature(len(ref)), as_json=as_json)


def _read_parallel(*files: str | None) -> dict[str, list[str]]:
    """The lines of each file that is given, which must be equally many."""
    if files.count("-") > 1:
        raise UserError("only one text can come from standard input. Name a file for the others, --hyp included.")
    streams = {file: read_lines(file) for file in files if file is not None}  # a typo fails before stdin is awaited
    texts = {file: list(stream) for file, stream in streams.items()}
    (first, expected), *others = (("standard input" if file == "-" else file, len(texts[file])) for file in texts)
    for name, count in others:
        if count != expected:
            raise UserError(
                f"{name} has {count:,} lines but {first} has {expected:,}. "
                "Score output and references of the same test set, one line for each sentence."
            )
    return texts


def _report(scores: dict[str, float], p_value: float | None, signature: str, *, as_json: bool) -> None:
    test = {} if p_value is None else {"p_value": p_value}
    if as_json:
        print(json.dumps({**scores, **test, "signature": signature}))
        return
    for name, score in scores.items():
        print(f"{_LABELS[name]:<12}{score:.2f}")
    if p_value is not None:
        print(f"{'p-value':<12}{p_value:.3f} ({_LABELS[next(iter(scores))]} against the baseline's)")
    print(f"{'signature':<12}{signature}")
