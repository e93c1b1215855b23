"""The scores of a work folder's compressors, each beside as many of its sources' first words."""

from statistics import fmean

import numpy as np

from tc_fairseq.metrics import rouge
from tc_fairseq.metrics.copying import is_prefix
from tc_fairseq.reports.gains import p_value
from tc_fairseq.reports.tables import Part, Row, cells_of
from tc_fairseq.reports.work import WorkFolder

COLUMNS = {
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
LEGEND = "Lead: each text's first words, as many as that system wrote. Prefixes: outputs equal to it."


def compressors(work: WorkFolder) -> Part:
    rows = {}
    for name in work.runs("summaries/*"):
        sources, references = (work.lines(f"text/compression/test.{side}") for side in ("src", "tgt"))
        rows[name] = _scores(work.lines(f"summaries/{name}"), sources, references)
        # Only the compressor knows whether it would have gone on.
        for figures in work.figures(f"summaries/{name}")[-1:]:
            rows[name]["cap_share"] = figures["cap_hits"] / max(1, figures["texts"])
    return Part(rows, {"Compressors": cells_of(rows, COLUMNS)}, LEGEND)


def _scores(outputs: list[str], sources: list[str], references: list[str]) -> Row:
    leads = [" ".join(source.split()[: len(output.split())]) for source, output in zip(sources, outputs, strict=True)]
    ours = rouge.rouge_per_line(outputs, references, paragraphs=rouge.are_paragraphs(references))
    theirs = rouge.rouge_per_line(leads, references)
    row = {metric: fmean(ours[metric]) for metric in ours} | {f"lead_{m}": fmean(theirs[m]) for m in theirs}
    row["lead_p_value"] = p_value(np.column_stack([ours["rouge1"]]), np.column_stack([theirs["rouge1"]]))
    row["words"] = fmean(len(line.split()) for line in outputs)
    row["word_ratio"] = sum(len(line.split()) for line in outputs) / sum(len(line.split()) for line in sources)
    row["prefix_share"] = fmean(map(is_prefix, sources, outputs, strict=True))
    return row
