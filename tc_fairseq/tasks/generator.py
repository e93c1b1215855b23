"""Our search behind the interface of fairseq's generators."""

from collections.abc import Callable
from typing import Any

import torch

from tc_fairseq.errors import UserError
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.search.options import SearchOptions, margin_for
from tc_fairseq.text.vocabulary import EOS

Sample = dict[str, Any]
Generated = list[list[dict[str, Any]]]

# fairseq's generation options that ours lacks, with the value that turns each off.
_STOCK_ONLY = {
    "sampling": False,
    "diverse_beam_groups": -1,
    "diversity_rate": -1,
    "match_source_len": False,
    "constraints": None,
    "prefix_size": 0,
    "prefix_allowed_tokens_fn": None,
    "print_alignment": None,
    "score_reference": False,
    "lm_path": None,
    "replace_unk": None,
}


def needs_stock_generator(args: Any) -> bool:
    return any((getattr(args, name, None) or off) != off for name, off in _STOCK_ONLY.items())


def check_search(args: Any) -> None:
    """Refuse what our search would ignore, and fairseq's would end with a traceback."""
    if not getattr(args, "sampling", False) and any(getattr(args, f"sampling_top{x}", -1) >= 0 for x in "kp"):
        raise UserError("--sampling-topk and --sampling-topp narrow a sampling. Add --sampling, or leave them out.")
    groups, beam = getattr(args, "diverse_beam_groups", -1), getattr(args, "beam", SearchOptions.beam)
    if groups > 0 and beam % groups:
        raise UserError(f"--diverse-beam-groups {groups} does not divide --beam {beam}. Give a multiple as the beam.")


def search_options(args: Any, precision: str, **more: float) -> SearchOptions:
    """`args` are fairseq's generation options; under --eval-bleu, only those that the user named."""
    names = {
        "beam": "beam",
        "nbest": "nbest",
        "min_len": "min_length",
        "no_repeat_ngram_size": "no_repeat_ngram",
        "unkpen": "unknown_penalty",
        "temperature": "temperature",
        "lenpen": "length_penalty",
        "max_len_a": "max_length_a",
        "max_len_b": "max_length_b",
    }
    given = {ours: value for theirs, ours in names.items() if (value := getattr(args, theirs, None)) is not None}
    if getattr(args, "unnormalized", False):
        given["length_penalty"] = 0.0
    return SearchOptions(**given, **more, margin=margin_for(precision))  # type: ignore[arg-type]


class Generator:
    eos = EOS

    def __init__(self, search: Callable[[Sample], list[list[Hypothesis]]]) -> None:
        self.search = search

    def generate(self, models: object, sample: Sample, **unused: object) -> Generated:
        with torch.inference_mode():
            found = self.search(sample["net_input"])
        return [[_for_fairseq(hypothesis) for hypothesis in best] for best in found]


def _for_fairseq(hypothesis: Hypothesis) -> dict[str, Any]:
    return {
        "tokens": torch.tensor([*hypothesis.tokens, EOS]),
        "score": torch.tensor(hypothesis.score),
        "positional_scores": torch.tensor(hypothesis.log_probs),
        "attention": None,
        "alignment": None,
        "is_cut": hypothesis.following != EOS,
    }
