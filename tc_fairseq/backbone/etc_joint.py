"""ETC Joint: the compressor decodes inside the model, and its decoder's states are the backbone (section 4.1)."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.backbone.manner import Explanation, Host, Manner
from tc_fairseq.backbone.selection import compressible
from tc_fairseq.nn.batches import is_text, padded, unpadded
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.text import moses
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import EOS, PAD


class EtcJoint(Manner):
    holds_compressor = True

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.compressor = compressor = host.compressor.eval().requires_grad_(False)
        self.host_vocabulary, self.subwords = host.vocabulary, host.compressor_subwords
        self.moses_language = host.config.source_moses
        self.same_vocabulary = host.vocabulary.symbols == compressor.target_vocabulary.symbols
        decoder = compressor.decoder
        dim = decoder.stack.config.dim
        self.to_host = nn.Linear(dim, host.dim) if dim != host.dim else nn.Identity()

        trained: dict[str, list[nn.Module]] = {
            "self_attention": [layer.self_attention for layer in decoder.stack.layers],
            "all": [compressor.encoder, decoder.embedding, decoder.stack],  # the choice of words has no gradient
            "none": [],
        }
        for module in trained[host.config.joint_training]:
            module.requires_grad_(True)

    def train(self, mode: bool = True) -> EtcJoint:
        """The compressor runs without dropout, so that the second pass meets the very states that chose the words."""
        super().train(mode)
        self.compressor.eval()
        return self

    def forward(self, source: Encoding, ratio: float, compression: Tensor | None, encoder: nn.Module) -> Memory:
        tokens, memories, chosen = self.choose_words(source, ratio)
        written = padded(chosen, end=PAD).to(tokens.device)
        previous = F.pad(written[:, :-1], (1, 0), value=EOS)
        budgets = tokens.new_tensor([budget(length, ratio) for length in is_text(tokens).sum(1).tolist()])
        return Memory(self.to_host(self.compressor.decoder(previous, memories, budgets=budgets)), written != PAD)

    def explain(self, source: Encoding, ratio: float) -> Explanation:
        return Explanation(self.compressor.target_vocabulary, self.choose_words(source, ratio)[2][0])

    def choose_words(self, source: Encoding, ratio: float) -> tuple[Tensor, list[Memory], list[list[int]]]:
        """The source as the compressor reads it, its encoding, and the greedy compressions."""
        tokens = self._segmented(source.tokens.masked_fill(~compressible(source), PAD))
        memories = self.compressor.encoder(tokens)
        with torch.no_grad():
            chosen = self.compressor.compress_greedily(tokens, ratio, memories)
        torch.clear_autocast_cache()  # it now holds casts of the weights that no gradient can pass
        return tokens, memories, chosen

    def _segmented(self, tokens: Tensor) -> Tensor:
        rows = unpadded(tokens)
        if not self.same_vocabulary:
            segment = self.subwords.encode if self.subwords else str.split
            texts = list(map(self.host_vocabulary.decode, rows))
            if self.moses_language:
                texts = [moses.detokenise(text, self.moses_language) for text in texts]
            rows = [self.compressor.target_vocabulary.encode(segment(text)) for text in texts]
        # The host still reads all of a source that is too long for the compressor: only its backbone is shorter.
        longest = self.compressor.encoder.base.longest_input
        return padded([row[:longest] for row in rows]).to(tokens.device)
