"""Our tests against second libraries, published values and simulation."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ruleshift.analysis.stats import classical
from ruleshift.analysis.stats.bootstrap import bootstrap_t
from ruleshift.analysis.stats.random_effects import random_effects

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    import pingouin
    from statsmodels.formula.api import ols
    from statsmodels.stats.anova import anova_lm
    from statsmodels.stats.contingency_tables import Table, mcnemar
    from statsmodels.stats.weightstats import ttest_ind

pytestmark = pytest.mark.filterwarnings("ignore:::pingouin", "ignore:::statsmodels", "ignore:::patsy")
seeds = st.integers(0, 2**32)


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(4, 5), (8, 30), (12, None)])
def test_the_bootstrap_test_holds_its_level_with_unequal_variances(sizes):
    rng = np.random.default_rng(0)
    tests = [
        bootstrap_t(rng.normal(0, 3, sizes[0]), sizes[1] and rng.normal(0, 1, sizes[1]), rng, 499) for _ in range(600)
    ]
    assert 0.015 < np.mean([test.p < 0.05 for test in tests]) < 0.075
    assert np.mean([(test.low > 0 or test.high < 0) == (test.p < 0.05) for test in tests]) > 0.99


def test_the_bootstrap_test_agrees_with_welch_in_large_samples():
    rng = np.random.default_rng(1)
    first, second = rng.normal(0.3, 1, 200), rng.normal(0, 2, 150)
    ours, welch = bootstrap_t(first, second, rng), stats.ttest_ind(first, second, equal_var=False)
    assert ours.t == pytest.approx(welch.statistic)
    assert (ours.p, ours.low, ours.high) == pytest.approx((welch.pvalue, *welch.confidence_interval()), abs=0.015)
    assert ours.hedges_g == pytest.approx(pingouin.compute_effsize(first, second, eftype="hedges"))


def test_no_test_is_made_of_too_little():
    rng = np.random.default_rng(0)
    assert bootstrap_t([1, 2], [3, 4, 5], rng) is None
    assert bootstrap_t([1, 2, 3], None, rng) is None
    assert bootstrap_t([1, 1, 1], [2, 2, 2], rng) is None
    assert classical.t_test([1], [1, 2]) is None
    assert classical.one_way_anova([[1, 2], [3]]) is None
    assert classical.chi_square([[5, 0], [7, 0]]) is None


@pytest.mark.slow
@given(seeds, st.lists(st.integers(3, 12), min_size=2, max_size=3))
def test_the_mixed_anova_equals_pingouins_and_a_type_3_regression(seed, sizes):
    rng = np.random.default_rng(seed)
    groups = [rng.normal(rng.normal(size=2), 1, (size, 2)) for size in sizes]
    wide = pd.DataFrame(np.vstack(groups), columns=["a", "b"]).assign(group=np.repeat(range(len(sizes)), sizes))
    long = wide.reset_index().melt(["index", "group"], var_name="task")
    ours, theirs = (
        classical.mixed_anova(groups),
        pingouin.mixed_anova(long, "value", "task", "index", "group").set_index("Source"),
    )
    for name, source in (("between", "group"), ("interaction", "Interaction")):
        row, result = theirs.loc[source], ours[name]
        assert (result.value, result.df1, result.df2, result.effect) == pytest.approx(
            tuple(row[["F", "DF1", "DF2", "np2"]])
        )
        assert result.p == pytest.approx(row.filter(like="unc").item())
    type_3 = anova_lm(ols("I(a - b) ~ C(group, Sum)", wide).fit(), typ=3).loc["Intercept"]
    assert (ours["within"].value, ours["within"].p) == pytest.approx((type_3["F"], type_3["PR(>F)"]))


def test_the_interval_of_eta_squared_covers_the_truth():
    rng = np.random.default_rng(0)
    results = [classical.one_way_anova([rng.normal(mean, 1, 20) for mean in (-0.5, 0, 0.5)]) for _ in range(200)]
    assert np.mean([result.low <= (1 / 6) / (1 + 1 / 6) <= result.high for result in results]) == pytest.approx(
        0.95, abs=0.04
    )


@given(seeds)
def test_t_tests_and_counts_equal_statsmodels(seed):
    rng = np.random.default_rng(seed)
    first, second, counts = rng.normal(size=9), rng.normal(1, 2, 14), rng.integers(1, 20, (3, 2))
    t, chi = classical.t_test(first, second), classical.chi_square(counts)
    assert (t.value, t.p, t.df1) == pytest.approx(ttest_ind(first, second, usevar="unequal"))
    theirs = Table(counts).test_nominal_association()
    assert (chi.value, chi.df1, chi.p) == pytest.approx((theirs.statistic, theirs.df, theirs.pvalue))
    pairs = np.repeat([[0, 0], [0, 1], [1, 0], [1, 1]], counts[:2].ravel(), axis=0)
    assert classical.mcnemar(*pairs.T).p == pytest.approx(mcnemar(counts[:2]).pvalue)


def test_the_papers_chi_square_is_reproduced():
    assert classical.chi_square([[28, 32], [1, 59]]).value == pytest.approx(33.14, abs=0.01)


def test_with_decisive_evidence_random_effects_are_a_dirichlet_of_the_counts():
    frequencies, exceedance = random_effects(100 * np.eye(3)[[0] * 7 + [1] * 5 + [2] * 2])
    draws = np.random.default_rng(0).dirichlet([8, 6, 3], 200_000)
    assert frequencies == pytest.approx(np.array([8, 6, 3]) / 17)
    assert exceedance == pytest.approx(np.bincount(draws.argmax(axis=1)) / len(draws), abs=0.004)
    assert random_effects(np.zeros((10, 3)))[1] == pytest.approx([1 / 3] * 3, abs=1e-3)
