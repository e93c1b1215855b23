"""BART's subwords for fairseq-interactive and `from_pretrained`: as pieces, where fairseq's own give numbers."""

from dataclasses import dataclass

from fairseq.data.encoders import register_bpe
from fairseq.dataclass import FairseqDataclass

from tc_fairseq.networks.config import option
from tc_fairseq.text.subwords import BYTE_MERGES, Subwords


@dataclass
class ByteMergesConfig(FairseqDataclass):
    bpe_merges: str = option("???", "the merges.txt of a model folder")


@register_bpe(BYTE_MERGES, dataclass=ByteMergesConfig)
class ByteMerges:
    def __init__(self, cfg: ByteMergesConfig) -> None:
        self.subwords = Subwords.read(cfg.bpe_merges)

    def encode(self, line: str) -> str:
        return " ".join(self.subwords.encode(line))

    def decode(self, pieces: str) -> str:
        return self.subwords.marking.join(pieces.split())
