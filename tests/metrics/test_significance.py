import math

import numpy as np
import pytest

from tc_fairseq.errors import UserError
from tc_fairseq.metrics.significance import bootstrap_margin, margin_of_error, paired_bootstrap


def systems(z, lines=400):
    """Two systems whose mean difference is `z` standard errors."""
    baseline, noise = np.random.default_rng(0).normal(size=(2, lines))
    return baseline + (noise - noise.mean()) / noise.std() + z / math.sqrt(lines), baseline


@pytest.mark.parametrize("z", [0.5, 1, 1.96, 5])
def test_the_p_value_agrees_with_the_normal_distribution(z):
    assert paired_bootstrap(*systems(z), resamples=4000) == pytest.approx(math.erfc(z / math.sqrt(2)), abs=0.02)


def test_the_p_value_is_repeatable_and_symmetric():
    system, baseline = systems(1)
    assert paired_bootstrap(system, baseline) == paired_bootstrap(baseline, system)


def test_identical_systems_are_not_significant():
    system, _ = systems(1)
    assert paired_bootstrap(system, system) == 1


def test_three_lines_prove_nothing():
    assert paired_bootstrap([90, 90, 90], [10, 10, 10]) == 0.25


def test_rows_of_statistics_are_summed_before_scoring():
    system, baseline = systems(1)
    rows = [np.column_stack([values, np.ones(len(values))]) for values in (system, baseline)]
    assert paired_bootstrap(*rows, lambda total: total[0] / total[1]) == paired_bootstrap(system, baseline)


@pytest.mark.parametrize(("system", "baseline"), [([1, 2], [1]), ([], [])])
def test_unequal_or_empty_input_is_refused(system, baseline):
    with pytest.raises(UserError, match="one test set"):
        paired_bootstrap(system, baseline)


def test_the_bootstraps_interval_agrees_with_the_normal_distribution():
    system, _ = systems(1)
    assert bootstrap_margin(system, lambda total: total / len(system)) == pytest.approx(
        margin_of_error(system), rel=0.1
    )
