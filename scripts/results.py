"""Score every finished system of the work folder that we are in, and write results.md and results.json."""

import argparse
import json
import textwrap
from pathlib import Path
from statistics import fmean

from tc_fairseq.files.lines import read_lines, write_lines
from tc_fairseq.metrics import bleu, rouge
from tc_fairseq.metrics.copying import is_prefix
from tc_fairseq.metrics.significance import paired_bootstrap
from tc_fairseq.reports.tables import Row, table
from tc_fairseq.reports.translation import translator_rows
from tc_fairseq.reports.work import cost, finished, found_in

WORK = Path()
EXAMPLE_WIDTH = 500

# metric: (heading, format)
COMPRESSOR_COLUMNS = {
    "rouge1": ("ROUGE-1", ".2f"),
    "rouge2": ("ROUGE-2", ".2f"),
    "rougeL": ("ROUGE-L", ".2f"),
    "rougeLsum": ("ROUGE-Lsum", ".2f"),
    "lead_rouge1": ("Lead R-1", ".2f"),
    "lead_rouge2": ("Lead R-2", ".2f"),
    "lead_rougeL": ("Lead R-L", ".2f"),
    "lead_p_value": ("p against lead", ".3f"),
    "words": ("Words", ".1f"),
    "word_ratio": ("Word ratio", ".2f"),
    "cap_share": ("Cap hits", ".1%"),
    "prefix_share": ("Prefixes", ".1%"),
}
TRANSLATOR_COLUMNS = {
    "bleu": ("sacreBLEU", ".2f"),
    "multi_bleu": ("multi-bleu", ".2f"),
    "chrf": ("chrF", ".2f"),
    "p_value": ("p against plain", ".3f"),
    "seeds": ("Seeds", ".0f"),
}
COST_COLUMNS = {"parameters": ("Parameters", ",.0f"), "training_seconds": ("Training (s)", ",.0f")}


def score_compressions(outputs: list[str], sources: list[str], references: list[str]) -> Row:
    leads = [" ".join(source.split()[: len(output.split())]) for source, output in zip(sources, outputs, strict=True)]
    ours = rouge.rouge_per_line(outputs, references, paragraphs=rouge.are_paragraphs(references))
    theirs = rouge.rouge_per_line(leads, references)
    row = {metric: fmean(ours[metric]) for metric in ours} | {f"lead_{m}": fmean(theirs[m]) for m in theirs}
    row["lead_p_value"] = paired_bootstrap(ours["rouge1"], theirs["rouge1"])
    row["words"] = fmean(len(line.split()) for line in outputs)
    row["word_ratio"] = sum(len(line.split()) for line in outputs) / sum(len(line.split()) for line in sources)
    row["prefix_share"] = fmean(map(is_prefix, sources, outputs, strict=True))
    return row


def cap_hits(name: str) -> Row:
    """Only the compressor knows whether it would have gone on, and it says so in its last line."""
    shares = found_in(WORK / f"logs/summaries/{name}.log", r"cap hits ([\d.]+)%")
    return {"cap_share": float(shares[-1]) / 100} if shares else {}


def compressor_rows(summaries: dict[str, list[str]]) -> dict[str, Row]:
    sources, references = (list(read_lines(f"text/compression/test.{side}")) for side in ("src", "tgt"))
    return {
        name.replace(".", "_"): score_compressions(lines, sources, references)
        | cap_hits(name)
        | cost(name.partition(".")[0])
        for name, lines in summaries.items()
    }


def examples(count: int, summaries: dict[str, list[str]], translations: dict[str, list[str]]) -> list[str]:
    """The first test sentences, which a recipe with translators must both compress and translate."""
    texts = {"source": list(read_lines("text/compression/test.src")), **summaries, **translations}
    if not translations:
        texts["reference"] = list(read_lines("text/compression/test.tgt"))
    width = max(map(len, texts))
    lines = []
    for i in range(min(count, len(texts["source"]))):
        lines += [
            *(f"    {name:<{width}}  {textwrap.shorten(text[i], EXAMPLE_WIDTH)}" for name, text in texts.items()),
            "",
        ]
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--reference", help="the reference translations")
    parser.add_argument("--examples", type=int, default=0, help="show this many test sentences")
    parser.add_argument("--note", required=True, help="what a reader must know about the data")
    args = parser.parse_args()

    summaries, translations = finished(WORK, "summaries"), finished(WORK, "translations")
    references = list(read_lines(args.reference)) if args.reference else []
    compressors = compressor_rows(summaries) if summaries else {}
    translators = translator_rows(WORK, translations, references)

    page = []
    if compressors:
        page += [*table("Compressor", compressors, COMPRESSOR_COLUMNS | COST_COLUMNS), ""]
        page += ["Lead: each sentence's first words, as many as that system wrote. Prefixes: outputs equal to it.", ""]
    if translators:
        signature = bleu.bleu(references, references)[1]
        page += [*table("Translator", translators, TRANSLATOR_COLUMNS | COST_COLUMNS), ""]
        page += [f"sacreBLEU: `{signature}`. multi-bleu: on untokenised text.", ""]
    if args.examples:
        page += examples(args.examples, summaries, translations)
    page.append(args.note)

    write_lines("results.json", [json.dumps(compressors | translators, indent=2)])
    write_lines("results.md", page)
    write_lines("-", page)


if __name__ == "__main__":
    main()
