"""Translation and explicit compression of one batch: every entry point searches through here."""

from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from tc_fairseq.networks.seq2seq import Seq2Seq
from tc_fairseq.nn.batches import is_text, unpadded
from tc_fairseq.nn.memory import Memory
from tc_fairseq.search.beam import Hypothesis, beam_search
from tc_fairseq.search.options import SearchOptions
from tc_fairseq.search.scoring import CompressionScoring, Scoring, TranslationScoring
from tc_fairseq.search.stepper import Ensemble
from tc_fairseq.search.steppers import stepper_for
from tc_fairseq.text.length import budget
from tc_fairseq.text.trimming import opening, trimmed
from tc_fairseq.text.vocabulary import BOS, EOS, Vocabulary
from tc_fairseq.text.words import Marking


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
    return beam_search(
        stepper,
        limits,
        TranslationScoring(options.length_penalty),
        _without_padding(options, networks[0].target_vocabulary),
    )


def compress(
    networks: Sequence[Seq2Seq],
    source: Tensor,
    ratio: float | Sequence[float],  # for all sentences, or for each
    options: SearchOptions,
    memories: Sequence[Sequence[Memory]] | None = None,  # each network's, if the caller has them already
    *,
    spellings: Sequence[Sequence[str]] | None = None,  # each sentence's pieces, where the dictionary may lack some
    raw: bool = False,  # give the tokens as the decoder chose them, only cut to whole words
) -> list[list[Hypothesis]]:
    """Section 4.1: the best compressions under Eq. 4-6, in whole words, within each sentence's own budget."""
    vocabulary = networks[0].target_vocabulary
    sentences = spellings or list(map(vocabulary.pieces, unpadded(source)))
    ratios = ratio if isinstance(ratio, Sequence) else [ratio] * len(sentences)
    budgets = list(map(budget, map(len, sentences), ratios, strict=True))
    longest = min(network.longest_output for network in networks)
    scoring: Scoring = CompressionScoring(options.alpha, options.beta, is_text(source).cpu().numpy())
    if options.as_translation:
        scoring, longest = TranslationScoring(options.length_penalty), min(longest, options.max_length_b)
    limits = [min(_search_limit(vocabulary.marking, s, k), longest) for s, k in zip(sentences, budgets, strict=True)]

    memories = memories or [network.encoder(source) for network in networks]
    prompt = [BOS] * networks[0].decoder.stack.config.bos  # BART likes to repeat it, until n-gram blocking stops that
    coverage = options.beta > 0 and not options.as_translation
    stepper = _stepper(networks, memories, options, attention=coverage, budgets=budgets)
    found = beam_search(stepper, limits, scoring, _without_padding(options, vocabulary), prompt)
    if raw:
        return [[_whole_words(vocabulary, each, k) for each in best] for best, k in zip(found, budgets, strict=True)]
    return [
        [finished(networks[0], hypothesis, sentence, k) for hypothesis in best]
        for best, sentence, k in zip(found, sentences, budgets, strict=True)
    ]


def finished(network: Seq2Seq, found: Hypothesis, sentence: Sequence[str], limit: int) -> Hypothesis:
    """A compression as users get it: checked against its `sentence`, and never empty unless the `limit` is 0."""
    vocabulary, paragraphs = network.target_vocabulary, network.paragraphs
    following = None if found.following == EOS else vocabulary.symbols[found.following]
    written = vocabulary.pieces(found.tokens)
    pieces, capped = trimmed(sentence, written, vocabulary.marking, limit, following=following, paragraphs=paragraphs)
    if not pieces:
        pieces, capped = opening(sentence, vocabulary.marking, limit, paragraphs=paragraphs), limit > 0
    return respelt(found, pieces, vocabulary)._replace(capped=capped)


def respelt(found: Hypothesis, pieces: list[str], vocabulary: Vocabulary) -> Hypothesis:
    """The hypothesis with these pieces as its tokens. One that the model did not write there has no log-probability."""
    tokens, written = vocabulary.encode(pieces), zip(found.tokens, found.log_probs, strict=False)
    log_probs = [log_prob * (token == own) for token, (own, log_prob) in zip(tokens, written, strict=False)]
    log_probs += [0.0] * (len(tokens) - len(log_probs))
    return found._replace(tokens=tokens, log_probs=[*log_probs, found.log_probs[-1]], pieces=pieces)


def _whole_words(vocabulary: Vocabulary, found: Hypothesis, limit: int) -> Hypothesis:
    """As many words as fit, and at least one if the model finished one."""
    ends = [end for end in vocabulary.word_ends([*found.tokens, found.following]) if end <= len(found.tokens)]
    length = max((end for end in ends if end <= limit), default=ends[0] if ends and limit else 0)
    return found._replace(tokens=found.tokens[:length], log_probs=[*found.log_probs[:length], found.log_probs[-1]])


def _search_limit(marking: Marking, sentence: Sequence[str], tokens: int) -> int:
    """The budget; or room for one word, where the budget is too small for it. A line never compresses to nothing."""
    return max([tokens, *map(len, marking.words(sentence))]) if tokens else 0


def _without_padding(options: SearchOptions, vocabulary: Vocabulary) -> SearchOptions:
    return replace(options, banned=(*options.banned, *vocabulary.padding))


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
            stepper_for(network.decoder, memory, attention=attention, temperature=options.temperature, budgets=budgets)
            for network, memory in zip(networks, memories, strict=True)
        ]
    )
