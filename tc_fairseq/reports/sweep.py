"""Figure 4: BLEU against the compression ratio."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from tc_fairseq.files.output import open_output
from tc_fairseq.reports.tables import Row


def plot(rows: Mapping[str, Row], curves: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """`curves` gives each curve's systems, with their ratios. Unfinished ones are left out."""
    figure = Figure(figsize=(5, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Compression ratio", ylabel="multi-bleu", xlim=(-0.03, 1.03))
    for (label, systems), marker in zip(curves.items(), "os^v", strict=False):
        points = sorted((ratio, rows[system]["multi_bleu"]) for system, ratio in systems.items() if system in rows)
        axes.plot([x for x, _ in points], [y for _, y in points], marker=marker, label=label)
    axes.legend()
    with open_output(path) as stream:
        figure.savefig(stream, format=path.suffix[1:], dpi=200)
