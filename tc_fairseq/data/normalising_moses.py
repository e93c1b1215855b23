"""The tokeniser of a folder that was exported with --normalise, for fairseq-interactive and `from_pretrained`."""

from fairseq.data.encoders import register_tokenizer
from fairseq.data.encoders.moses_tokenizer import MosesTokenizer, MosesTokenizerConfig

from tc_fairseq.files.lines import clean
from tc_fairseq.text.moses import NORMALISING_TOKENISER, normalised


@register_tokenizer(NORMALISING_TOKENISER, dataclass=MosesTokenizerConfig)
class NormalisingMoses(MosesTokenizer):
    def encode(self, line: str) -> str:
        return super().encode(normalised(clean(line), self.cfg.source_lang))
