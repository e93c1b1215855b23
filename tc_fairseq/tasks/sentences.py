"""For fairseq's commands: a model that was trained on single sentences takes a line sentence by sentence."""

from collections.abc import Callable, Sequence
from itertools import chain, islice, pairwise
from statistics import fmean
from typing import Any

from tc_fairseq.nn.batches import padded, unpadded
from tc_fairseq.search.beam import Hypothesis
from tc_fairseq.text.alignment import cuts_like
from tc_fairseq.text.vocabulary import EOS, Vocabulary

type Search = Callable[[dict[str, Any]], list[list[Hypothesis]]]


def by_sentence(
    search: Search, source: Vocabulary, target: Vocabulary, inputs: dict[str, Any]
) -> list[list[Hypothesis]]:
    lines = [_sentences(line, source) for line in unpadded(inputs["src_tokens"])]
    if all(len(sentences) == 1 for sentences in lines):
        return search(inputs)
    rows = {"src_tokens": list(chain(*lines))}
    if (compressions := inputs.get("compression_tokens")) is not None:
        pairs = zip(lines, unpadded(compressions), strict=True)
        rows["compression_tokens"] = [part for pair in pairs for part in _parts(*pair, source)]
    found = iter(search({name: padded(tokens).to(inputs["src_tokens"].device) for name, tokens in rows.items()}))
    return [_joined(list(islice(found, len(sentences))), target) for sentences in lines]


def _sentences(line: list[int], vocabulary: Vocabulary) -> list[list[int]]:
    cuts = sorted({0, *vocabulary.sentence_ends(line), len(line)})
    return [vocabulary.line_of([line[start:end]])[0] for start, end in pairwise(cuts)] or [line]


def _parts(sentences: Sequence[list[int]], compression: list[int], vocabulary: Vocabulary) -> list[list[int]]:
    *spelt, own = (list(map(vocabulary.decode, vocabulary.words(tokens))) for tokens in (*sentences, compression))
    words = vocabulary.words(compression)
    return [list(chain(*words[start:end])) for start, end in cuts_like(spelt, own)]


def _joined(found: Sequence[list[Hypothesis]], vocabulary: Vocabulary) -> list[Hypothesis]:
    """The n-th hypothesis of a line joins the n-th of each of its sentences."""
    hypotheses = []
    for parts in zip(*found, strict=False):
        tokens, log_probs = list[int](), list[float]()
        for part in filter(lambda part: part.tokens, parts):
            first = vocabulary.pieces(part.tokens[:1])
            space = vocabulary.encode(vocabulary.marking.spaced(first)[:-1]) if tokens and first else []
            tokens += [*space, *part.tokens]
            log_probs += [0.0] * len(space) + part.log_probs[:-1]
        following = next((part.following for part in parts if part.following != EOS), EOS)
        score = fmean(part.score for part in parts)
        hypotheses.append(Hypothesis(tokens, score, [*log_probs, parts[-1].log_probs[-1]], following))
    return hypotheses
