"""Which source words a compression kept: the fertility labels of real pairs."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import accumulate, chain, compress, count, islice, pairwise

from tc_fairseq.text.units import excerpt, split_words, word_spans


def letters(text: str) -> str:
    """Words match whatever their case and the punctuation that clings to them: "(Police" is kept as "police"."""
    return "".join(filter(str.isalnum, text.casefold()))


def kept_words[H: Hashable](source: Sequence[H], target: Sequence[H]) -> list[bool]:
    """Mark a longest common subsequence in `source`, then one match for each target word that is left over."""
    places: dict[H, int] = {}  # bit i is set where source[i] is the word
    for index, word in enumerate(source):
        places[word] = places.get(word, 0) | 1 << index

    # Bit-parallel LCS (Hyyrö, 2004): bit i of rows[j] is clear where source[i] lengthens the LCS with target[:j].
    everywhere = (1 << len(source)) - 1
    rows = [everywhere]
    for word in target:
        row = rows[-1]
        matches = row & places.get(word, 0)
        rows.append(((row + matches) | (row - matches)) & everywhere)

    # Walking back from the earliest end, and taking the nearest match, keeps "the" next to its own noun.
    kept = [False] * len(source)
    leftovers: list[H] = []
    i, j = (everywhere ^ rows[-1]).bit_length(), len(target)
    while i and j:
        if source[i - 1] == target[j - 1]:
            i, j = i - 1, j - 1
            kept[i] = True
            places[source[i]] ^= 1 << i
        elif rows[j] >> (i - 1) & 1:
            i -= 1
        else:
            j -= 1
            leftovers.append(target[j])

    for word in [*leftovers, *target[:j]]:
        if free := places.get(word, 0):
            first = free & -free
            kept[first.bit_length() - 1] = True
            places[word] ^= first
    return kept


def spellings(words: Iterable[str]) -> list[str]:
    return [letters(word) or word for word in words]


def cuts_like(sentences: Sequence[Sequence[str]], compression: Sequence[str]) -> list[tuple[int, int]]:
    """For the words of each sentence, its part of their compression's words, found by the words that they share."""
    source, target = spellings(chain(*sentences)), spellings(compression)
    kept = iter(kept_words(source, target))
    shares = accumulate(sum(islice(kept, len(sentence))) for sentence in sentences[:-1])
    starts = [*compress(count(), kept_words(target, source)), len(target)]
    return list(pairwise([0, *(starts[share] if share else 0 for share in shares), len(target)]))


def split_like(sentences: Sequence[str], compression: str) -> list[str]:
    """Cut the compression of several sentences into a part for each."""
    if len(sentences) == 1:
        return [compression]
    spans = word_spans(compression)
    parts = cuts_like(list(map(split_words, sentences)), split_words(compression))
    return [excerpt(compression, spans[start:end]) for start, end in parts]
