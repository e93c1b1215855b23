import math
from dataclasses import fields

import pytest

from tc_fairseq.errors import UserError
from tc_fairseq.search.options import MAX_BEAM, SearchOptions
from tc_fairseq.text.vocabulary import EOS


@pytest.mark.parametrize("name", [field.name for field in fields(SearchOptions)])
def test_every_option_refuses_a_value_of_the_wrong_kind(name):
    for value in ("1", None, math.nan, -math.inf, [0.5], {}):
        with pytest.raises(UserError, match=name):
            SearchOptions(**{name: value})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("beam", 0),
        ("beam", MAX_BEAM + 1),
        ("beam", 2.5),
        ("beam", True),
        ("nbest", 6),
        ("temperature", 0),
        ("margin", 0),
        ("beta", -0.1),
        ("length_penalty", 1e9),
        ("banned", [EOS]),
        ("banned", [-1]),
    ],
)
def test_a_value_out_of_range_is_refused(name, value):
    with pytest.raises(UserError, match=name):
        SearchOptions(**{name: value})


def test_what_json_gives_is_accepted():
    assert SearchOptions(beam=MAX_BEAM, alpha=1, banned=[0]) == SearchOptions(beam=1000, alpha=1.0, banned=(0,))
