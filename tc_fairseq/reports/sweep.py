"""Figure 4: BLEU against the compression ratio."""

from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure

from tc_fairseq.errors import UserError
from tc_fairseq.files.output import open_output
from tc_fairseq.reports.systems import Systems
from tc_fairseq.reports.tables import Row


def plot(results: Mapping[str, Row], systems: Systems, path: Path) -> None:
    """A system's cell `plotted` reads "CURVE at RATIO". Its baseline is at ratio 0. Unfinished ones are left out."""
    curves: dict[str, dict[float, str]] = defaultdict(dict)
    for system, row in systems.rows.items():
        if "plotted" in row:
            label, ratio = row["plotted"].split(" at ")
            curves[label] |= {0: row["baseline"], float(ratio): system}
    if not curves:
        raise UserError(f"there is no ratio sweep to plot in {path}. examples/wmt14_en_de has one.")

    scores = {system: row["multi_bleu"] for system, row in results.items() if "multi_bleu" in row}
    figure = Figure(figsize=(5, 3.5), layout="constrained")
    axes = figure.add_subplot(xlabel="Compression ratio", ylabel="multi-bleu", xlim=(-0.03, 1.03))
    for (label, curve), marker in zip(curves.items(), "os^v", strict=False):
        points = {ratio: scores[curve[ratio]] for ratio in sorted(curve) if curve[ratio] in scores}
        axes.plot(list(points), list(points.values()), marker=marker, label=label)
    axes.legend()
    with open_output(path) as stream:
        figure.savefig(stream, format=path.suffix[1:], dpi=200)
