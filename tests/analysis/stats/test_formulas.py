import numpy as np
import pytest
from scipy import stats

from ruleshift.analysis.stats.formulas import benjamini_hochberg, wilson_interval


@pytest.mark.parametrize("count", [1, 2, 7, 300])
def test_corrected_p_values_are_scipys(count):
    rng = np.random.default_rng(count)
    without_ties = rng.random(count) ** 3
    with_ties = rng.choice([0, 0.001, 0.04, 0.5, 1], count)
    for p in (without_ties, with_ties):
        assert benjamini_hochberg(p).tolist() == stats.false_discovery_control(p).tolist()


@pytest.mark.parametrize("n", [1, 7, 40])
def test_wilson_intervals_are_scipys(n):
    for successes in range(n + 1):
        expected = stats.binomtest(successes, n).proportion_ci(method="wilson")
        assert wilson_interval(successes, n) == pytest.approx(tuple(expected), rel=1e-14, abs=0)
