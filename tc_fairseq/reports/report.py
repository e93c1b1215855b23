"""The one report of every recipe, in each of its formats."""

import json
import textwrap

from tc_fairseq.reports import tables
from tc_fairseq.reports.compressors import compressors
from tc_fairseq.reports.readers import readers
from tc_fairseq.reports.translators import translators
from tc_fairseq.reports.work import WorkFolder

COST_COLUMNS = {
    "paper_parameters": ("Paper's parameters", ",.0f"),
    "parameters": ("Parameters", ",.0f"),
    "paper_training_seconds": ("Paper's training (s)", ",.0f"),
    "training_seconds": ("Training (s)", ",.0f"),
    "updates": ("Updates", ",.0f"),
    "training_speed": ("Tokens/s", ",.0f"),
    "earlier_loss": ("Loss at 2/3", ".2f"),
    "loss": ("Final loss", ".2f"),
    "compression_speed": ("Compressed/s", ",.0f"),
    "translation_speed": ("Translated/s", ",.0f"),
}
PAPER_COSTS = {column: column for column in COST_COLUMNS if column.startswith("paper_")}
LEGEND = (
    "Scores are means over seeds, and p is a two-sided paired bootstrap of such means over the test examples. "
    "Costs are of the first seed, with losses on the validation set and speeds in lines."
)
EXAMPLE_WIDTH = 500


class Report:
    def __init__(self, work: WorkFolder, *, examples: int = 0) -> None:
        parts = [part for part in (compressors(work), translators(work), readers(work)) if part.results]
        scores = {system: row for part in parts for system, row in part.results.items()}
        models = work.runs("models/*")
        if not any(work.stamps.glob("translations*")):  # a reader's first stage has a cost, but no score
            scores |= {name: {} for name in models if name not in scores and work.is_finished(f"checkpoints/{name}")}
        costs = {name: work.cost(runs[0]) for name, runs in models.items() if name in scores}

        # ITC's kept words, SYSTEM.kept_words, are a second output of one model.
        self.results = {
            name.replace(".", "_"): row | costs.get(name.partition(".")[0], {}) for name, row in scores.items()
        }
        self.tables = {title: cells for part in parts for title, cells in part.tables.items()}
        if costs:
            beside_the_paper = {name: row | work.systems.numbers(name, **PAPER_COSTS) for name, row in costs.items()}
            self.tables["Cost"] = tables.cells_of(beside_the_paper, COST_COLUMNS)
        self.examples = _examples(work, examples) if examples else []
        notes = [line for path in sorted(work.path.glob("notes/*")) for line in work.lines(f"notes/{path.name}")]
        self.notes = [*(part.legend for part in parts), LEGEND, *notes]
        self.signatures = [part.signature for part in parts if part.signature]

    def markdown(self) -> list[str]:
        page = []
        for title, cells in self.tables.items():
            page += [f"### {tables.markdown_text(title)}", "", *tables.markdown(cells), ""]
        signatures = [f"`{signature}`" for signature in self.signatures]
        return [*page, *self.examples, *signatures, *map(tables.markdown_text, self.notes)]

    def latex(self) -> list[str]:
        page = []
        for title, cells in self.tables.items():
            page += [rf"\paragraph{{{tables.latex_text(title)}}}", *tables.latex(cells), ""]
        return [*page, *map(tables.latex_text, [*self.signatures, *self.notes])]

    def json(self) -> list[str]:
        return [json.dumps(self.results, indent=2)]


def _examples(work: WorkFolder, count: int) -> list[str]:
    """The first test texts as a block of code, with what each system made of them."""
    files = {"source": "text/compression/test.src", "reference": "text/compression/test.tgt"}
    files |= {name: f"summaries/{name}" for name in work.runs("summaries/*")}
    # The translators belong here only if they were tested on the same sentences.
    translated = work.runs("translations/*")
    if translated and work.lines("text/translation/test.en") == work.lines(files["source"]):
        files |= {name: f"translations/{runs[0]}" for name, runs in translated.items()}
    texts = {name: work.lines(file)[:count] for name, file in files.items()}
    width, block = max(map(len, texts)), []
    for lines in zip(*texts.values(), strict=True):
        for name, line in zip(texts, lines, strict=True):
            block.append(f"    {name:<{width}}  {textwrap.shorten(line, EXAMPLE_WIDTH)}")
        block.append("")
    return block
