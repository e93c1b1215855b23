"""From what earlier releases saved to today's format. Settings that a format lacks take their defaults."""

from collections.abc import Mapping
from typing import Any

import torch

from tc_fairseq.errors import UserError

FORMAT = 4


def check_format(version: int, name: object) -> None:
    if version > FORMAT:
        raise UserError(f"{name} has format {version}, but this tc_fairseq reads up to format {FORMAT}. Upgrade it.")


def migrated_record(record: Mapping[str, Any], name: object) -> dict[str, Any]:
    """Before format 4, a reader's spec and any other's had keys of their own."""
    check_format(record.get("format", FORMAT), name)
    return {"spec" if key in ("blueprint", "reader") else key: value for key, value in record.items()}


def options_given_before_4(options: Mapping[str, Any], *, exported: bool) -> dict[str, Any]:
    """Earlier formats kept no list of the options that were given, so a default of theirs stands for none.

    Only a training checkpoint's ratio is certain: it is None unless it was given.
    """
    defaults = {"length_alpha": 0.5, "coverage_beta": 0.2, "kept_words": False}
    ratio = {"compression_ratio": 0.6 if exported else None}
    return {name: options[name] for name, old in (defaults | ratio).items() if options.get(name) not in (None, old)}


def migrated_weights(weights: Mapping[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """Before format 3, encoder-side fusion had no residual."""
    fusion = "encoder.fusion.encoder_side."
    closed = {f"{fusion}residual": torch.zeros(())} if f"{fusion}attention.output.bias" in weights else {}
    return closed | dict(weights)
