"""Run fairseq's commands and ours in this process, where they start in a fraction of the time."""

import contextlib
import importlib
import io
import json
import logging
import sys
from pathlib import Path
from unittest import mock

from typer.testing import CliRunner

import tc_fairseq
from tc_fairseq.cli.main import app

PLUGIN = Path(tc_fairseq.__file__).parent
TINY = [
    *("--encoder-layers", 1, "--encoder-embed-dim", 32, "--encoder-ffn-embed-dim", 32, "--encoder-attention-heads", 2),
    *("--decoder-layers", 1, "--decoder-attention-heads", 2, "--share-all-embeddings"),
]
NAT = ["--nat-layers", 1, "--nat-embed-dim", 16, "--nat-ffn-embed-dim", 16, "--nat-attention-heads", 2]
SCHEDULE = ["--max-tokens", 256, "--lr", 5e-3, "--num-workers", 0, "--log-format", "json", "--log-interval", 1]


def fairseq(command, *arguments):
    """Return what it prints and logs."""
    tc_fairseq.register()
    from fairseq import checkpoint_utils

    vars(checkpoint_utils.save_checkpoint).pop("best", None)  # fairseq keeps it from one training to the next
    output, root = io.StringIO(), logging.getLogger()
    main = importlib.import_module(f"fairseq_cli.{command}").cli_main
    argv = [command, *map(str, arguments), "--user-dir", str(PLUGIN)]
    root.setLevel(logging.INFO)
    with (
        mock.patch.object(sys, "argv", argv),
        mock.patch.object(root, "handlers", [logging.StreamHandler(output)]),
        contextlib.redirect_stdout(output),
    ):
        main()
    return output.getvalue()


def training(data, arch, save_dir, *more, updates=3, optimizer="fused_adamw"):
    sizes = [*TINY, *NAT] if arch.startswith("itc") else TINY
    schedule = [*SCHEDULE, "--optimizer", optimizer, "--max-update", updates, "--no-epoch-checkpoints"]
    return [data, "--arch", arch, "--save-dir", save_dir, *sizes, *schedule, *more]


def train(*arguments, **options):
    """Return the JSON records of the log."""
    return records(fairseq("train", *training(*arguments, **options)))


def records(log):
    return [json.loads(line[line.index('{"epoch"') :]) for line in log.splitlines() if '{"epoch"' in line]


def hypotheses(output):
    """{id: [(score, text), ...]} from the H- lines of fairseq-generate or fairseq-interactive."""
    found = {}
    for line in output.splitlines():
        if line.startswith("H-"):
            number, score, text = line[2:].split("\t")
            found.setdefault(int(number), []).append((float(score), text))
    return dict(sorted(found.items()))


def generate(data, checkpoint, *more, task="compression_aided_translation"):
    options = ["--task", task, "--path", checkpoint, "--num-workers", 0, "--max-len-b", 14]
    return hypotheses(fairseq("generate", data, *options, *more))


def tc(*arguments, stdin=None):
    """Run tc-fairseq, and return the lines of its standard output."""
    result = CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout.split("\n")[:-1]
