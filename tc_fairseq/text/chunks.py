"""Split a text that is too long for a model into chunks that are not. Nothing is left out."""

from bisect import bisect_right

from tc_fairseq.text.vocabulary import Vocabulary


def chunk_ends(tokens: list[int], vocabulary: Vocabulary, longest: int) -> list[int]:
    """Chunks of about equal length that end with a sentence; else with a word; else anywhere."""
    if len(tokens) <= longest:
        return [len(tokens)]
    choices = [vocabulary.sentence_ends(tokens), vocabulary.word_ends(tokens)]
    ends = [0]
    while (rest := len(tokens) - ends[-1]) > longest:
        start = ends[-1]
        even = start + rest / -(-rest // longest)
        near = [
            cuts[bisect_right(cuts, start + longest // 4) : bisect_right(cuts, start + longest)] for cuts in choices
        ]
        ends.append(min(near[0] or near[1] or [start + longest], key=lambda end: abs(end - even)))
    return [*ends[1:], len(tokens)]
