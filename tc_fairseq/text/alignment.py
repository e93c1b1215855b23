"""Which source words a compression kept: the fertility labels of real pairs."""

from collections.abc import Hashable, Sequence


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
