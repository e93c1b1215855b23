"""Count in the log what decoding could not avoid losing."""

import logging
from collections import Counter
from typing import Any

from fairseq.sequence_generator import SequenceGenerator
from torch import Tensor

from tc_fairseq.tasks.generator import Generated
from tc_fairseq.text.vocabulary import UNK

logger = logging.getLogger(__name__)


class LossReport:
    """No fairseq command tells its task that it has ended, so a total is logged each time that it grows."""

    def __init__(self, *, translates: bool) -> None:
        self.translates, self.lines = translates, 0
        self.totals: Counter[str] = Counter()

    def add(self, generator: Any, source: Tensor, found: Generated) -> None:
        self.lines += len(found)
        self._count("lines held unknown pieces", int((source == UNK).any(1).sum()))
        if self.translates:  # a compression is meant to end at its cap
            cut = sum(_is_cut(best, generator, source.shape[1]) for best, *_ in found)
            self._count("translations ran into their length limit (see --max-len-a and --max-len-b)", cut)

    def _count(self, loss: str, lines: int) -> None:
        if lines:
            self.totals[loss] += lines
            logger.warning("so far, %d of %d %s", self.totals[loss], self.lines, loss)


def _is_cut(hypothesis: dict[str, Any], generator: Any, width: int) -> bool:
    if not isinstance(generator, SequenceGenerator):
        return bool(hypothesis.get("is_cut"))
    # fairseq's own search keeps no note of it, and has one limit for a whole batch.
    limit = min(int(generator.max_len_a * width + generator.max_len_b), generator.max_len - 1)
    return len(hypothesis["tokens"]) > limit
