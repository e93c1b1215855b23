"""tc-fairseq score: compare system output with references."""

from typing import Annotated, Literal

import typer

from tc_fairseq.cli.score_table import AsJson, Baseline, Scored, print_scores, systems_of
from tc_fairseq.errors import UserError
from tc_fairseq.files.paths import input_name
from tc_fairseq.files.sgml import read_segments
from tc_fairseq.metrics.checks import check_plain
lazy from tc_fairseq.metrics import bleu as metric
lazy from tc_fairseq.metrics.rouge import are_paragraphs, rouge_per_line, rouge_signature, tokeniser_for

app = typer.Typer(no_args_is_help=True, help="Score system output against references.")

References = Annotated[
    list[str], typer.Option(metavar="FILE", help="References, one a line or as SGML. Repeat for several sets.")
]
Hypotheses = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="System output, one a line. Repeat for a table. [default: standard input]"),
]


@app.command()
def bleu(
    ref: References,
    hyp: Hypotheses = None,
    baseline: Baseline = None,
    moses: Annotated[
        str | None, typer.Option(metavar="LANG", help="For multi-bleu, first tokenise with Moses' rules, such as de.")
    ] = None,
    tokenize: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="sacreBLEU's tokeniser, such as intl or zh. [default: by the references' script]"
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """sacreBLEU, multi-bleu and chrF. --baseline tests sacreBLEU."""
    systems, base = systems_of(hyp, baseline, *ref)
    texts = _read_parallel(*ref, *systems, base)
    references = [texts[file] for file in ref]

    def tokenised(lines: list[str]) -> list[str]:
        return metric.moses_tokenised(lines, moses) if moses else lines

    tokenised_references = list(map(tokenised, references))

    def score(file: str) -> Scored:
        lines = texts[file]
        sacrebleu, signature = metric.bleu(lines, *references, tokenize=tokenize)
        multi_bleu = metric.multi_bleu(tokenised(lines), *tokenised_references)
        return Scored(
            {"bleu": sacrebleu, "multi_bleu": multi_bleu, "chrf": metric.chrf(lines, *references)},
            tested="bleu",
            count=lambda: metric.bleu_statistics_per_line(lines, *references, tokenize=tokenize),
            total=metric.bleu_from_statistics,
            signature=signature,
        )

    print_scores(score, systems, base, as_json=as_json)


@app.command()
def rouge(
    ref: References,
    hyp: Hypotheses = None,
    baseline: Baseline = None,
    tokenize: Annotated[
        Literal["english", "unicode"] | None,
        typer.Option(help="rouge-score's own, or words of any script, unstemmed. [default: by the references' script]"),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """ROUGE-1, ROUGE-2, ROUGE-L and, for paragraphs, ROUGE-Lsum: F1. --baseline tests ROUGE-1."""
    systems, base = systems_of(hyp, baseline, *ref)
    texts = _read_parallel(*ref, *systems, base)
    references = [texts[file] for file in ref]
    paragraphs, tokeniser = are_paragraphs(references[0]), tokenize or tokeniser_for(references[0])

    def score(file: str) -> Scored:
        per_line = rouge_per_line(texts[file], *references, paragraphs=paragraphs, tokenize=tokeniser)
        return Scored.of_means(per_line, "rouge1", rouge_signature(len(ref), tokeniser))

    print_scores(score, systems, base, as_json=as_json)


def _read_parallel(*files: str | None) -> dict[str, list[str]]:
    """The lines of each file that is given, which must be equally many."""
    streams = {file: read_segments(file) for file in files if file is not None}  # a typo fails before stdin is awaited
    texts = {file: list(stream) for file, stream in streams.items()}
    shortest = min(map(len, texts.values()))
    if not any(line for lines in texts.values() for line in lines[shortest:]):  # an editor's empty lines at the end
        texts = {file: lines[:shortest] for file, lines in texts.items()}
    first, expected = next(iter(texts.items()))
    for file, lines in texts.items():
        if len(lines) != len(expected):
            raise UserError(
                f"{input_name(file)} has {len(lines):,} lines but {input_name(first)} has {len(expected):,}. "
                "Score output and references of the same test set, one line for each sentence."
            )
        check_plain(lines, input_name(file))
    return texts
