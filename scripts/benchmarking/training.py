"""Training speed and memory, through fairseq-train itself."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarking.measuring import PLUGIN, command, print_table

COMMON = [
    *("--share-all-embeddings", "--label-smoothing", 0.1, "--adam-betas", "(0.9,0.98)", "--lr", 1e-4),
    *("--no-save", "--disable-validation", "--log-format", "json"),
]
STOCK = ["--criterion", "label_smoothed_cross_entropy", "--optimizer", "adam", "--arch", "transformer"]
OURS = ["--user-dir", PLUGIN, "--optimizer", "fused_adamw", "--arch"]
SMALL = [
    *(
        "--encoder-layers",
        3,
        "--encoder-embed-dim",
        256,
        "--encoder-ffn-embed-dim",
        512,
        "--encoder-attention-heads",
        4,
    ),
    *(
        "--decoder-layers",
        3,
        "--decoder-attention-heads",
        4,
        "--encoder-normalize-before",
        "--decoder-normalize-before",
    ),
]
HEADER = ["System", "Target tokens/s", "Against stock", "Peak MB", "Against stock"]


def base(work: Path, scratch: Path) -> None:
    systems = {
        "stock fairseq": STOCK,
        "`transformer_plain`": [*OURS, "transformer_plain"],
        "`transformer_bbf`": [*OURS, "transformer_bbf"],
        "`itc_transformer`": [*OURS, "itc_transformer"],
        "`etc_joint_transformer`": [*OURS, "etc_joint_transformer", "--compressor", scratch / "etc_compressor"],
    }
    options = [scratch / "bin", "--max-tokens", 4096, "--save-dir", scratch / "unused"]
    print_table("Training, base size", HEADER, _rows(systems, options, updates=2))


def small(work: Path, scratch: Path) -> None:
    systems = {
        "stock fairseq": [*STOCK, *SMALL],
        "`transformer_plain_small`": [*OURS, "transformer_plain_small"],
        "`transformer_plain_small --precision float32`": [*OURS, "transformer_plain_small", "--precision", "float32"],
        "`transformer_bbf_small`": [*OURS, "transformer_bbf_small", "--compressions", work / "bin/compressions"],
    }
    options = [work / "bin/translation", "--max-tokens", 2048, "--save-dir", scratch / "unused"]
    print_table("Training, Multi30k", HEADER, _rows(systems, options, updates=15))


def logged_spans(log: str) -> list[dict[str, Any]]:
    """fairseq's record of each --log-interval."""
    return [json.loads(line.split(" | ")[-1]) for line in log.splitlines() if "| train_inner |" in line]


def tokens_and_seconds(spans: Sequence[Mapping[str, Any]]) -> tuple[float, float]:
    """Of one update from each span, by fairseq's own meter."""
    return sum(float(span["wpb"]) for span in spans), sum(float(span["wpb"]) / float(span["wps"]) for span in spans)


def _rows(systems: Mapping[str, Sequence[object]], options: list[object], updates: int) -> Iterator[list[str]]:
    """Train for three spans of `updates`, and time the last two by fairseq's own meter."""
    stock = None
    for name, system in systems.items():
        schedule = ["--num-workers", 0, "--log-interval", updates, "--max-update", 3 * updates]
        run = command("fairseq-train", *options, *COMMON, *system, *schedule)
        tokens, seconds = tokens_and_seconds(logged_spans(run.result)[1:])
        speed = tokens / seconds
        stock = stock or (speed, run.megabytes)
        yield [
            name,
            f"{speed:,.0f}",
            f"{speed / stock[0]:.2f}x",
            f"{run.megabytes:,.0f}",
            f"{run.megabytes / stock[1]:.2f}x",
        ]
