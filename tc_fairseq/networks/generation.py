"""Translation and explicit compression of one batch: every entry point searches through here."""

from collections.abc import Sequence

from torch import Tensor

from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.nn.batches import is_text, unpadded
from tc_fairseq.nn.memory import Memory
from tc_fairseq.search.beam import Hypothesis, beam_search
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.search.scoring import CompressionScoring, Scoring, TranslationScoring
from tc_fairseq.search.stepper import DecoderStepper, Ensemble
from tc_fairseq.text.length import budget
from tc_fairseq.text.vocabulary import BOS, EOS, Vocabulary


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
    *,
    or_lead: bool = True,  # where the model finishes no word, give the line's first words rather than lose it
) -> list[list[Hypothesis]]:
    """Section 4.1: the best compressions under Eq. 4-6, in whole words, within each sentence's own budget."""
    vocabulary, sentences = networks[0].target_vocabulary, unpadded(source)
    budgets = [budget(len(sentence), ratio) for sentence in sentences]
    longest = min(network.longest_output for network in networks)
    scoring: Scoring = CompressionScoring(options.alpha, options.beta, is_text(source).cpu().numpy())
    if options.as_translation:
        scoring, longest = TranslationScoring(options.length_penalty), min(longest, options.max_length_b)
    limits = [min(search_limit(vocabulary, s, k), longest) for s, k in zip(sentences, budgets, strict=True)]

    memories = memories or [network.encoder(source) for network in networks]
    prompt = [BOS] * networks[0].decoder.stack.config.bos  # BART likes to repeat it, until n-gram blocking stops that
    coverage = options.beta > 0 and not options.as_translation
    stepper = _stepper(networks, memories, options, attention=coverage, budgets=budgets)
    return [
        [_within(networks[0], hypothesis, k, sentence if or_lead else []) for hypothesis in best]
        for best, k, sentence in zip(
            beam_search(stepper, limits, scoring, options, prompt), budgets, sentences, strict=True
        )
    ]


def _within(network: Seq2Seq, found: Hypothesis, limit: int, sentence: list[int]) -> Hypothesis:
    if (length := allowed_length(network, found.tokens, limit, following=found.following)) or not (limit and sentence):
        return found.shortened(length)
    lead = sentence[: network.target_vocabulary.cut(sentence, limit)]
    return Hypothesis(lead, found.score, [0.0] * (len(lead) + 1), capped=True)


def allowed_length(network: Seq2Seq, tokens: Sequence[int], limit: int, *, following: int = EOS) -> int:
    """Whole words within the limit. A paragraph that the limit has cut short ends with its last whole sentence."""
    length = network.target_vocabulary.cut(tokens, limit, following=following)
    if network.paragraphs and (following != EOS or length < len(tokens)):
        ends = network.target_vocabulary.sentence_ends([*tokens, following])
        return max((end for end in ends if end <= length), default=length)
    return length


def search_limit(vocabulary: Vocabulary, sentence: Sequence[int], tokens: int) -> int:
    """The budget; or room for one word, where the budget is too small for it. A line never compresses to nothing."""
    return max([tokens, *map(len, vocabulary.words(sentence))]) if tokens else 0


def _stepper(
    networks: Sequence[Seq2Seq],
    memories: Sequence[Sequence[Memory]],
    options: SearchOptions,
    *,
    attention: bool,
    budgets: Sequence[int] | None = None,
) -> Ensemble:
    return Ensemble(
        [
            DecoderStepper(
                network.decoder, memory, attention=attention, temperature=options.temperature, budgets=budgets
            )
            for network, memory in zip(networks, memories, strict=True)
        ]
    )
