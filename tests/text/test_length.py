import pytest
from hypothesis import given
from hypothesis import strategies as st

from tc_fairseq.errors import UserError
from tc_fairseq.text.length import budget, check_ratio


@pytest.mark.parametrize(
    ("length", "ratio", "expected"), [(90, 0.7, 63), (100, 0.29, 29), (1, 0.1, 1), (0, 0.6, 0), (9, 0, 0), (9, 1, 9)]
)
def test_known_budgets(length, ratio, expected):
    assert budget(length, ratio) == expected


@given(st.integers(1, 10_000), st.integers(1, 1000))
def test_budget_equals_integer_arithmetic(length, thousandths):
    assert budget(length, thousandths / 1000) == max(1, length * thousandths // 1000)


@pytest.mark.parametrize("ratio", [-0.1, 1.01, 60, float("nan"), float("inf")])
def test_a_ratio_outside_the_range_is_refused(ratio):
    with pytest.raises(UserError, match="between 0 and 1"):
        check_ratio(ratio)
