"""ETC Joint: the compressor decodes inside the model, and its decoder's states are the backbone (section 4.1)."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tc_fairseq.backbone.cache import Sentence
from tc_fairseq.backbone.holder import CompressorHolder, sentences_of
from tc_fairseq.backbone.manner import Explanation, Host
from tc_fairseq.nn.batches import is_text, padded
from tc_fairseq.nn.memory import Encoding, Memory
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import EOS, PAD


class EtcJoint(CompressorHolder):
    def __init__(self, host: Host) -> None:
        super().__init__(host, frozen=host.config.joint_training == "none")
        compressor, self.subwords = self.compressor, host.compressor_subwords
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

    def compressor_states(self, sentences: Sequence[Sentence], ratio: float, device: torch.device) -> Memory:
        tokens, memories, chosen = self.choose_words(sentences, ratio, device)
        written = padded(chosen, end=PAD).to(device, non_blocking=True)
        previous = F.pad(written[:, :-1], (1, 0), value=EOS)
        budgets = torch.tensor([budget(length, ratio) for length in is_text(tokens).sum(1).tolist()])
        states = self.compressor.decoder(previous, memories, budgets=budgets.to(device, non_blocking=True))
        return Memory(states, written != PAD)

    def explain(self, source: Encoding, ratio: float) -> Explanation:
        *_, chosen = self.choose_words(sentences_of(source), ratio, source.tokens.device)
        return Explanation(self.compressor.target_vocabulary, chosen[0])

    def choose_words(
        self, sentences: Sequence[Sentence], ratio: float, device: torch.device
    ) -> tuple[Tensor, list[Memory], list[list[int]]]:
        """The source as the compressor reads it, its encoding, and the greedy compressions.

        The first stays on the CPU, where the search looks up its lengths and words without waiting for the device.
        """
        tokens = self._segmented(sentences)
        memories = self.compressor.encoder(tokens.to(device, non_blocking=True))
        with torch.no_grad():
            chosen = self.compressor.compress_greedily(tokens, ratio, memories)
        torch.clear_autocast_cache()  # it now holds casts of the weights that no gradient can pass
        return tokens, memories, chosen

    def _segmented(self, sentences: Sequence[Sentence]) -> Tensor:
        if not self.same_vocabulary:
            segment = self.subwords.encode if self.subwords else str.split
            sentences = [self.compressor.target_vocabulary.encode(segment(self.text_of(each))) for each in sentences]
        # The host still reads all of a source that is too long for the compressor: only its backbone is shorter.
        longest = self.compressor.encoder.base.longest_input
        return padded([sentence[:longest] for sentence in sentences])
