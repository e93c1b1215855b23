"""Score every finished system of the work folder that we are in, and write results.md and results.json."""

import argparse
import json
import re
import textwrap
from collections import defaultdict
from pathlib import Path
from statistics import fmean

from tables import Row, table

from tc_fairseq.metrics import bleu, rouge
from tc_fairseq.metrics.copying import is_prefix
from tc_fairseq.metrics.significance import paired_bootstrap
from tc_fairseq.text.lines import read_lines, write_lines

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


def finished(folder: str) -> dict[str, list[str]]:
    """The lines that each finished step wrote into this folder."""
    names = sorted(stamp.parent.name for stamp in Path("stamps", folder).glob("*/done"))
    return {name: list(read_lines(Path(folder, name))) for name in names if Path(folder, name).exists()}


def cost(model: str) -> Row:
    """The model's size and the time of its own trainings, without those of the systems that it builds on."""
    config = Path("models", model, "config.json")
    row: Row = {}
    stages = [model]
    while stages and (stamp := Path("stamps/checkpoints", stages.pop())).is_dir():
        row["training_seconds"] = row.get("training_seconds", 0) + int((stamp / "seconds").read_text())
        stages += re.findall(r"--warm-start checkpoints/([^/\s]+)", (stamp / "settings").read_text())
    if config.exists():
        row["parameters"] = json.loads(config.read_text(encoding="utf-8"))["parameters"]
    return row


def score_compressions(outputs: list[str], sources: list[str], references: list[str]) -> Row:
    leads = [" ".join(source.split()[: len(output.split())]) for source, output in zip(sources, outputs, strict=True)]
    ours = rouge.rouge_per_line(outputs, references, paragraphs=rouge.are_paragraphs(references))
    theirs = rouge.rouge_per_line(leads, references)
    row = {metric: fmean(ours[metric]) for metric in ours} | {f"lead_{m}": fmean(theirs[m]) for m in theirs}
    row["lead_p_value"] = paired_bootstrap(ours["rouge1"], theirs["rouge1"])
    row["words"] = fmean(len(line.split()) for line in outputs)
    row["word_ratio"] = sum(len(line.split()) for line in outputs) / sum(len(line.split()) for line in sources)
    row["prefix_share"] = fmean(map(is_prefix, sources, outputs))
    return row


def cap_hits(name: str) -> Row:
    """Only the compressor knows whether it would have gone on, and it says so in its last line."""
    log = Path("logs/summaries", f"{name}.log")
    shares = re.findall(r"cap hits ([\d.]+)%", log.read_text(encoding="utf-8")) if log.exists() else []
    return {"cap_share": float(shares[-1]) / 100} if shares else {}


def compressor_rows(summaries: dict[str, list[str]]) -> dict[str, Row]:
    sources, references = (list(read_lines(f"text/compression/test.{side}")) for side in ("src", "tgt"))
    return {
        name.replace(".", "_"): score_compressions(lines, sources, references)
        | cap_hits(name)
        | cost(name.partition(".")[0])
        for name, lines in summaries.items()
    }


def translator_rows(translations: dict[str, list[str]], references: list[str]) -> dict[str, Row]:
    """Means over seeds. The test of significance compares first seeds."""
    runs = defaultdict(list)
    for name, lines in translations.items():
        scores = {
            "bleu": bleu.bleu(lines, references)[0],
            "multi_bleu": bleu.multi_bleu(lines, references),
            "chrf": bleu.chrf(lines, references),
        }
        runs[name.partition(".seed")[0]].append(scores | cost(name))

    rows = {}
    for system in sorted(runs, key=lambda system: system != "plain"):
        metrics = runs[system][0]
        rows[system] = {metric: fmean(run[metric] for run in runs[system] if metric in run) for metric in metrics}
        rows[system]["seeds"] = len(runs[system])
        if system != "plain" and {system, "plain"} <= translations.keys():
            ours, plain = (bleu.bleu_statistics_per_line(translations[name], references) for name in (system, "plain"))
            rows[system]["p_value"] = paired_bootstrap(ours, plain, bleu.bleu_from_statistics)
    return rows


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

    summaries, translations = finished("summaries"), finished("translations")
    references = list(read_lines(args.reference)) if args.reference else []
    compressors = compressor_rows(summaries) if summaries else {}
    translators = translator_rows(translations, references)

    page = []
    if compressors:
        columns = COMPRESSOR_COLUMNS | COST_COLUMNS
        columns = {key: column for key, column in columns.items() if any(key in row for row in compressors.values())}
        page += [*table("Compressor", compressors, columns), ""]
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
