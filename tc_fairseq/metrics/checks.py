"""What every metric demands of its input. The scoring libraries would pair up what they can and say nothing."""

from collections.abc import Sized

from tc_fairseq.errors import UserError


def check_parallel(hypotheses: Sized, *references: Sized) -> None:
    for reference in references:
        if len(reference) != len(hypotheses):
            raise UserError(
                f"there are {len(hypotheses):,} hypotheses but {len(reference):,} references. "
                "Give one hypothesis for each reference."
            )
    if len(hypotheses) == 0:
        raise UserError("there are no lines to score. Give at least one hypothesis and its reference.")
