from collections import Counter
from functools import cache
from itertools import compress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tc_fairseq.text.alignment import kept_words

sentences = st.text("abcde", max_size=20)


@cache
def lcs_length(a, b):
    if not a or not b:
        return 0
    return 1 + lcs_length(a[1:], b[1:]) if a[0] == b[0] else max(lcs_length(a[1:], b), lcs_length(a, b[1:]))


@settings(max_examples=300)
@given(sentences, sentences)
def test_kept_words_hold_a_longest_common_subsequence_and_every_shared_word(source, target):
    labels = kept_words(source, target)
    kept = "".join(compress(source, labels))
    assert len(labels) == len(source)
    assert lcs_length(kept, target) == lcs_length(source, target)
    assert Counter(kept) == Counter(source) & Counter(target)


@pytest.mark.parametrize(
    ("marked", "target"),
    [
        ("the dog saw THE black CAT", "the cat"),
        ("THE DOG saw a dog", "the dog"),
        ("on MONDAY PRICES FELL sharply", "prices fell again monday"),
    ],
)
def test_the_capitalised_words_are_kept(marked, target):
    assert kept_words(marked.lower().split(), target.split()) == [word.isupper() for word in marked.split()]
