"""Translation and explicit compression of one batch: every entry point searches through here."""

from collections.abc import Sequence

from torch import Tensor

from tc_fairseq.backbone.batches import is_text, unpadded
from tc_fairseq.backbone.seq2seq import Seq2Seq
from tc_fairseq.nn.memory import Memory
from tc_fairseq.search.beam import Hypothesis, beam_search
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.search.scoring import CompressionScoring, TranslationScoring
from tc_fairseq.search.stepper import DecoderStepper, Ensemble
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import Vocabulary


def translate(
    networks: Sequence[Seq2Seq], source: Tensor, options: SearchOptions, compression: Tensor | None = None
) -> list[list[Hypothesis]]:
    longest = min(network.longest_output for network in networks)
    limits = [
        min(int(options.max_length_a * (length + 1) + options.max_length_b), longest) if length else 0
        for length in is_text(source).sum(1).tolist()
    ]
    memories = [network.encoder(source, compression) for network in networks]
    stepper = _stepper(networks, memories, options, attention=False)
    return beam_search(stepper, limits, TranslationScoring(options.length_penalty), options)


def compress(
    networks: Sequence[Seq2Seq],
    source: Tensor,
    ratio: float,
    options: SearchOptions,
    memories: Sequence[Sequence[Memory]] | None = None,  # each network's, if the caller has them already
) -> list[list[Hypothesis]]:
    """Section 4.1: the best compressions under Eq. 4-6, in whole words, within each sentence's own budget."""
    vocabulary, sentences = networks[0].target_vocabulary, unpadded(source)
    budgets = [budget(len(sentence), ratio) for sentence in sentences]
    longest = min(network.longest_output for network in networks)
    limits = [min(search_limit(vocabulary, s, k), longest) for s, k in zip(sentences, budgets, strict=True)]

    memories = memories or [network.encoder(source) for network in networks]
    stepper = _stepper(networks, memories, options, attention=options.beta > 0)
    scoring = CompressionScoring(options.alpha, options.beta, is_text(source).cpu().numpy())
    return [
        [h.shortened(vocabulary.cut(h.tokens, k, following=h.following)) for h in best]
        for best, k in zip(beam_search(stepper, limits, scoring, options), budgets, strict=True)
    ]


def search_limit(vocabulary: Vocabulary, sentence: Sequence[int], tokens: int) -> int:
    """The budget; or room for one word, where the budget is too small for it. A line never compresses to nothing."""
    return max([tokens, *map(len, vocabulary.words(sentence))]) if tokens else 0


def _stepper(
    networks: Sequence[Seq2Seq], memories: Sequence[Sequence[Memory]], options: SearchOptions, *, attention: bool
) -> Ensemble:
    return Ensemble(
        [
            DecoderStepper(network.decoder, memory, attention=attention, temperature=options.temperature)
            for network, memory in zip(networks, memories, strict=True)
        ]
    )
