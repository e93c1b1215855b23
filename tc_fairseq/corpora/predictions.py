"""Predictions as SQuAD files them, for every reading task: one JSON object from ids to answers."""

import json
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tc_fairseq.errors import UserError
from tc_fairseq.files.output import open_outputs
from tc_fairseq.files.records import read_json


def write_predictions(
    views: Mapping[str, Callable[[Any], Any]], examples: Sequence[Any], predictions: Iterable[Any]
) -> None:
    """Write each file's view of the predictions. The files are opened first, so that a bad name wastes no work."""
    with open_outputs(list(views)) as streams:
        found = dict(zip((example.id for example in examples), predictions, strict=True))
        for stream, view in zip(streams, views.values(), strict=True):
            stream.write(json.dumps({name: view(each) for name, each in found.items()}, indent=0).encode() + b"\n")


def read_predictions(
    path: str | Path, examples: Sequence[Any], *, kinds: tuple[type, ...] = (str,), among: Sequence[str] = ()
) -> list[Any]:
    """The prediction for each example, in order. Any others are ignored, so that a subset can be scored."""
    predictions = read_json(path)
    if not isinstance(predictions, dict):
        raise UserError(f"{path} is not an object from ids to answers. Name an output of `tc-fairseq predict`.")
    if missing := [example.id for example in examples if example.id not in predictions]:
        raise UserError(
            f"{path} has no prediction for {missing[0]} ({len(missing):,} of {len(examples):,} are missing). "
            "Predict on the file that is scored."
        )
    for example in examples:
        value = predictions[example.id]
        is_odd = isinstance(value, float) and not math.isfinite(value)
        if type(value) not in kinds or is_odd or (among and value not in among):
            expected = f"one of {', '.join(among)}" if among else "text" if str in kinds else "a number"
            raise UserError(f"{path}, example {example.id}: expected {expected}, not {value!r:.40}. Check the file.")
    return [predictions[example.id] for example in examples]
