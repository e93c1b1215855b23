"""The ETC model: an encoder and a decoder that write a compression (section 4.1)."""

from collections.abc import Sequence

from torch import Tensor

from tc_fairseq.networks import generation
from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.nn.memory import Memory
from tc_fairseq.search.options import SearchOptions

GREEDY = SearchOptions(beam=1, alpha=0.0, beta=0.0)


class EtcCompressor(Seq2Seq):
    def compress_greedily(self, source: Tensor, ratio: float, memories: Sequence[Memory]) -> list[list[int]]:
        """For ETC Joint, which has encoded the source already, and needs the very words that the decoder chose."""
        return [best[0].tokens for best in generation.compress([self], source, ratio, GREEDY, [memories], raw=True)]
