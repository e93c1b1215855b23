import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.text.noise import Noise

WORDS = list(range(12))
DONORS = [range(-20, -10), range(-10, 0)]  # negative, to tell them from a sentence's own words

noises = st.builds(Noise, ratio=st.floats(0.01, 1), shuffle=st.integers(0, 4), dropout=st.floats(0, 0.99))


@given(noises, st.integers(0, 30), st.integers(0, 2), st.integers())
def test_the_record_is_true_and_no_word_repeats(noise, length, donors, seed):
    noisy, own = noise.apply(range(length), DONORS[:donors], random.Random(seed))
    assert own == [word >= 0 for word in noisy]
    assert len(set(noisy)) == len(noisy)
    assert any(own) if length else noisy == []
    assert (noisy, own) == noise.apply(range(length), DONORS[:donors], random.Random(seed))


@pytest.mark.parametrize(("ratio", "length"), [(1, 12), (0.6, 20), (0.4, 30), (0.1, 32)])
def test_words_are_added_up_to_the_ratio_while_the_donors_last(ratio, length):
    noisy, own = Noise(ratio=ratio, dropout=0).apply(WORDS, DONORS, random.Random(0))
    assert (len(noisy), sum(own)) == (length, len(WORDS))


def test_bigrams_move_whole():
    noisy, _ = Noise(dropout=0).apply(WORDS, DONORS, random.Random(0))
    assert [word for word in noisy if word >= 0] != WORDS
    assert all(noisy[noisy.index(word) + 1] == word + 1 for word in WORDS[::2])


def test_insertion_keeps_the_order_and_reaches_every_place():
    rng = random.Random(0)
    draws = [Noise(shuffle=0, dropout=0).apply(WORDS, DONORS, rng)[0] for _ in range(50)]
    assert all([word for word in noisy if word >= 0] == WORDS for noisy in draws)
    assert all(min(place) < 0 <= max(place) for place in zip(*draws, strict=True))


def test_dropout_removes_its_share():
    noisy, _ = Noise(ratio=1, dropout=0.1).apply(range(10_000), [], random.Random(0))
    assert len(noisy) == pytest.approx(9000, abs=100)


@pytest.mark.parametrize(
    "options", [{"ratio": 0}, {"ratio": 1.5}, {"ratio": float("nan")}, {"donors": -1}, {"shuffle": -1}, {"dropout": 1}]
)
def test_impossible_settings_are_refused(options):
    with pytest.raises(UserError, match="but it is"):
        Noise(**options)
