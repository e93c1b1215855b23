"""What every manner has. A manner answers for itself what it needs and which losses it has."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.text.length import DEFAULT_RATIO, PARAGRAPH_RATIO
from tc_fairseq.text.subwords import Subwords
from tc_fairseq.text.vocabulary import Vocabulary


@dataclass(frozen=True, kw_only=True)
class Host:
    """What a manner may use of the network that it aids."""

    config: Any  # the network's options
    dim: int  # of the source's states, and so of the backbone's
    embedding: nn.Embedding
    vocabulary: Vocabulary
    positions: int  # most tokens in a source
    new_encoder: Callable[[], nn.Module] | None = None  # if compressions are to have an encoder of their own
    compressor: Any = None  # a network, for a manner that `holds_compressor`
    compressor_subwords: Subwords | None = None  # if that compressor's vocabulary is not the host's
    scorer_rows: Any = None  # if it is a word scorer: what makes its input, of texts and its padding symbol


class Explanation(NamedTuple):
    """The words that a manner chose for one sentence, for people to look at."""

    vocabulary: Vocabulary
    tokens: list[int]
    fertility: Tensor | None = None  # for each source token, if the words were selected; as is the next
    keep: Tensor | None = None


class Manner(nn.Module):
    """A way to the backbone memory Hc. A network without one answers as this class does."""

    reads_compressions: ClassVar[bool] = False  # as text, beside each source
    holds_compressor: ClassVar[bool] = False  # a trained one, as its `compressor`
    holds_scorer: ClassVar[bool] = False  # that compressor is a word scorer on a pretrained encoder, and not ETC's
    selects_words: ClassVar[bool] = False  # so it has a `token_fertility`, and can be a compressor by itself
    has_losses: ClassVar[bool] = False

    def __init__(self, host: Host) -> None:
        super().__init__()

    @staticmethod
    def default_ratio(*, paragraphs: bool) -> float:
        return PARAGRAPH_RATIO if paragraphs else DEFAULT_RATIO

    def forward(self, source: Encoding, ratio: float, compression: Any, encoder: nn.Module) -> Memory:
        raise NotImplementedError

    def explain(self, source: Encoding, ratio: float) -> Explanation | None:
        """For the batch's first sentence."""
        return None

    def token_fertility(self, source: Encoding) -> Tensor:
        """For each token, the logit of its being kept."""
        raise NotImplementedError

    def enable_losses(self) -> None:
        """Unfreeze the weights that only `losses` uses: distributed training stops at one that gets no gradient."""

    def losses(self, source: Encoding, target: Tensor, kept: Tensor, smoothing: float) -> dict[str, Tensor]:
        """Sums over a batch of compression pairs. `kept` marks the source tokens that reappear in `target`."""
        raise NotImplementedError
