import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.search.pruning import ENDING, margins, recombined


def test_a_surer_sentence_has_a_narrower_margin_and_none_exceeds_the_given_one():
    sure, middling, unsure, lost = margins(1.5, np.array([-2.0, -8.0, -40.0, -np.inf]), 20)
    assert 0 < sure < middling < unsure == lost == pytest.approx(1.5)
    assert (margins(np.inf, np.array([0.0, -8.0]), 200) == np.inf).all()


@given(st.lists(st.lists(st.integers(0, 1), min_size=4, max_size=4), min_size=1, max_size=12))
def test_recombination_keeps_the_first_of_each_ending_in_each_sentence(rows):
    rows = np.array(sorted(rows, key=lambda row: row[0]))
    keys = [(row[0], *row[-ENDING:]) for row in rows.tolist()]
    assert recombined(rows[:, 0], rows[:, 1:]) == sorted(map(keys.index, set(keys)))
