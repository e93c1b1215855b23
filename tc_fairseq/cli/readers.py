"""The commands that make and run readers. They import torch only once they run."""

import json
import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Annotated, Any

import typer

from tc_fairseq.cli.options import Device, Output
from tc_fairseq.cli.progress import reported
from tc_fairseq.cli.score import AsJson
from tc_fairseq.corpora.predictions import write_predictions
from tc_fairseq.corpora.senteval import read_probing, task_files
from tc_fairseq.errors import UserError
from tc_fairseq.files.output import open_output
from tc_fairseq.files.paths import check_distinct
lazy from tc_fairseq.inference.reader import Reader
lazy from tc_fairseq.metrics import probing
lazy from tc_fairseq.metrics.significance import margin_of_error, paired_bootstrap
lazy from tc_fairseq.networks.readers.config import SPAN_READING
lazy from tc_fairseq.pretrained import encoder as encoders

Folder = Annotated[Path, typer.Argument(help="A reader's model folder.")]
Precision = Annotated[str, typer.Option(help="float32 (exact; the same as auto), bfloat16, float16 (GPU), int8 (CPU).")]
Cache = Annotated[Path | None, typer.Option(help="ETC: a file that keeps compressions for the next run.")]
TuneOn = Annotated[
    Path | None, typer.Option(help="A span reader's validation set, on which to search the threshold for abstaining.")
]


def predict(
    model: Folder,
    input_file: Annotated[str, typer.Option("--input", "-i", help="A data set of the reader's task.")],
    output: Output = "-",
    threshold: Annotated[
        float | None, typer.Option(help="Spans: abstain above these null odds; inf never does. [default: the model's]")
    ] = None,
    null_odds: Annotated[str | None, typer.Option(help="Spans: a file for each question's null odds.")] = None,
    details: Annotated[
        str | None, typer.Option(help="A file for the probabilities, or for the best span even where it abstains.")
    ] = None,
    precision: Precision = "auto",
    device: Device = None,
    compression_cache: Cache = None,
) -> None:
    """Answer a SQuAD, RACE, MNLI or HANS file, as one JSON object from ids to answers."""
    check_distinct(outputs=[output, null_odds, details])
    reader = Reader(model, precision=precision, device=device, cache=compression_cache)
    if reader.settings.task != SPAN_READING and (null_odds or threshold is not None):
        raise UserError(f"{model} reads no spans, so it never abstains. Leave out --threshold and --null-odds.")
    if threshold is not None:
        if math.isnan(threshold):
            raise UserError("--threshold is not a number. Give one, such as 0.")
        reader.threshold = threshold
    examples = reader.read(input_file)
    views = {output: reader.answer_of, null_odds: lambda found: found.null_odds, details: lambda found: found._asdict()}
    predictions = reported(
        reader.predict(examples),
        "read",
        lambda: "; ".join([reader.description, *reader.losses.summary("example")]),
        total=len(examples),
        unit="examples",
    )
    write_predictions({path: view for path, view in views.items() if path}, examples, predictions)


def import_reader(
    encoder: Annotated[str, typer.Argument(help="A Hugging Face model with a span head, by name or folder.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model folder to make.")],
    tune_on: TuneOn = None,
) -> None:
    """Make a reader's model folder of a model that transformers has trained on SQuAD."""
    encoders.import_reader(encoder).write(output, threshold_tuner(tune_on))


def threshold_tuner(validation_set: Path | None) -> Callable[[Path], dict[str, Any]] | None:
    """What --tune-on does to a folder that is being written."""
    if validation_set is None:
        return None
    return lambda folder: {"null_threshold": Reader(folder).best_threshold(validation_set)}


def probe(
    model: Folder,
    data: Annotated[Path, typer.Argument(help="SentEval's probing folder, or one file in its format.")],
    baseline: Annotated[Path | None, typer.Option(help="Another reader, to test the difference against.")] = None,
    first_token: Annotated[
        bool, typer.Option("--first-token", help="Probe the first token's state, not the mean of all.")
    ] = False,
    hidden: Annotated[int, typer.Option(min=0, help="Width of the classifier's hidden layer; 0 has none.")] = 0,
    limit: Annotated[int | None, typer.Option(min=10, help="Sample this many sentences of each part.")] = None,
    shuffle_labels: Annotated[
        bool, typer.Option("--shuffle-labels", help="Learn from shuffled labels, which should give chance.")
    ] = False,
    details: Annotated[str | None, typer.Option(help="A file for the score of each test sentence.")] = None,
    precision: Precision = "auto",
    device: Device = None,
    compression_cache: Cache = None,
    as_json: AsJson = False,
) -> None:
    """Run SentEval's probing tasks on a frozen reader."""
    files = task_files(data)

    load = partial(Reader, precision=precision, device=device, cache=compression_cache)
    embedders = [partial(load(folder).embed, first_token=first_token) for folder in (model, baseline) if folder]
    rows: dict[str, dict[str, Any]] = {}
    scores = {}
    for task, path in reported(files.items(), "probed", precision, unit="tasks"):
        parts = probing.sampled(read_probing(path), limit)
        if len({label for _, label in parts[0]}) < 2:
            raise UserError(f"the training sentences of {path} all have one label. Give more of them.")
        parts = probing.with_shuffled_labels(parts) if shuffle_labels else parts
        scores[task], *theirs = (probing.probe(embed, parts, hidden=hidden) for embed in embedders)
        majority = 100 * max(Counter(label for _, label in parts[2]).values()) / len(parts[2])
        rows[task] = {"accuracy": fmean(scores[task]), "margin": margin_of_error(scores[task]), "majority": majority}
        if theirs:
            rows[task] |= {"baseline": fmean(theirs[0]), "p_value": paired_bootstrap(scores[task], theirs[0])}
    if details:
        with open_output(details) as stream:
            stream.write(json.dumps(scores).encode())
    print(json.dumps(rows) if as_json else _table(rows))


def _table(rows: dict[str, dict[str, Any]]) -> str:
    lines = [f"{'task':<24}" + "".join(f"{name:>10}" for name in next(iter(rows.values())))]
    for task, row in rows.items():
        lines.append(f"{task:<24}" + "".join(f"{x:>10.{3 if name == 'p_value' else 2}f}" for name, x in row.items()))
    return "\n".join(lines)


COMMANDS: list[Callable[..., None]] = [predict, probe, import_reader]
