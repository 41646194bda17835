"""The classical tests, from scipy.stats, each with its degrees of freedom, an effect size and a 95% interval.

Each returns None where the data cannot carry it.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats

from ruleshift.analysis.stats.samples import as_samples, hedges_g, varies

_TINY = 1e-12


class Result(NamedTuple):
    """The outcome of a test. A degree of freedom that the test does not have is NaN."""

    statistic: str
    """The name of the statistic whose `value` follows."""
    value: float
    df1: float
    df2: float
    p: float
    effect_size: str
    """The name of the effect size, whose value is `effect`, with its 95% interval from `low` to `high`."""
    effect: float
    low: float
    high: float
    n: int


def t_test(first: Any, second: Any = None) -> Result | None:
    """Make Welch's test of two independent samples; or, given paired differences alone, the paired test."""
    samples = as_samples(first, second)
    sizes = [len(sample) for sample in samples]
    if min(sizes) < 2 or sum(sizes) < 3 or not varies(samples):
        return None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Precision loss")  # one group may be all alike, as at a ceiling
        test = stats.ttest_1samp(samples[0], 0) if second is None else stats.ttest_ind(*samples, equal_var=False)
    return Result("t", test.statistic, test.df, np.nan, test.pvalue, "Hedges' g", *hedges_g(samples), sum(sizes))


def one_way_anova(groups: Sequence[Any]) -> Result | None:
    """Test whether the means of independent groups differ."""
    if not _comparable(groups):
        return None
    n = sum(map(len, groups))
    return _f_result(stats.f_oneway(*groups).statistic, len(groups) - 1, n - len(groups), n)


def mixed_anova(groups: Sequence[Any]) -> dict[str, Result | None]:
    """Test a factor between participants, a factor with two levels within them, and their interaction.

    Each group is an array of shape (participants, 2). With two levels, the effect between is a one-way ANOVA of the
    participants' means, and the interaction is one of their differences.
    """
    differences = [group[:, 0] - group[:, 1] for group in groups]
    means = [group.mean(axis=1) for group in groups]
    return {
        "within": _effect_within(differences),
        "between": one_way_anova(means),
        "interaction": one_way_anova(differences),
    }


def chi_square(counts: Any) -> Result | None:
    """Make Pearson's test of a contingency table, without continuity correction and without empty rows or columns."""
    counts = np.asarray(counts)
    counts = counts[np.ix_(counts.any(axis=1), counts.any(axis=0))]
    if min(counts.shape) < 2:
        return None
    test = stats.chi2_contingency(counts, correction=False)
    n = counts.sum()
    largest_possible = n * (min(counts.shape) - 1)
    limits = _noncentrality_interval(lambda noncentrality: stats.ncx2.cdf(test.statistic, test.dof, noncentrality))
    v, low, high = np.minimum(np.sqrt(np.array([test.statistic, *limits]) / largest_possible), 1)
    return Result("χ²", test.statistic, test.dof, np.nan, test.pvalue, "Cramér's V", v, low, high, n)


def mcnemar(first: Any, second: Any) -> Result | None:
    """Make the exact test of paired yes-or-no answers. The effect is the share of discordant pairs with `first` yes."""
    only_first = int(np.sum(first > second))
    discordant = only_first + int(np.sum(first < second))
    if discordant == 0:
        return None
    test = stats.binomtest(only_first, discordant)
    low, high = test.proportion_ci()
    return Result(
        "discordant pairs", discordant, np.nan, np.nan, test.pvalue, "share", test.statistic, low, high, len(first)
    )


def _comparable(groups: Sequence[Any]) -> bool:
    return len(groups) > 1 and min(map(len, groups)) > 1 and varies(groups)


def _effect_within(differences: Sequence[Any]) -> Result | None:
    """Test whether the mean difference is 0. Groups weigh equally (type III), so unequal sizes do not bias it."""
    if not _comparable(differences):
        return None
    sizes = np.array([len(group) for group in differences])
    freedom = sizes.sum() - len(differences)
    pooled_variance = sum(len(group) * group.var() for group in differences) / freedom
    sum_of_means = sum(group.mean() for group in differences)
    f = sum_of_means**2 / (pooled_variance * (1 / sizes).sum())
    return _f_result(f, 1, freedom, sizes.sum())


def _f_result(f: float, df1: int, df2: int, n: int) -> Result:
    eta_squared = f * df1 / (f * df1 + df2)
    limits = _noncentrality_interval(lambda noncentrality: stats.ncf.cdf(f, df1, df2, noncentrality))
    low, high = (limit / (limit + df1 + df2 + 1) for limit in limits)
    return Result("F", f, df1, df2, stats.f.sf(f, df1, df2), "partial η²", eta_squared, low, high, n)


def _noncentrality_interval(cdf: Callable[[float], float]) -> tuple[float, float]:
    """Find the noncentralities under which the statistic would be at its 97.5th and at its 2.5th percentile.

    `cdf` gives the probability of a statistic below the observed one, which falls as the noncentrality grows.
    """
    upper_bound = 1.0
    while cdf(upper_bound) > 0.025:
        upper_bound *= 4

    def solve(level: float) -> float:
        if cdf(_TINY) > level:
            return optimize.brentq(lambda noncentrality: cdf(noncentrality) - level, _TINY, upper_bound)
        return 0.0

    return solve(0.975), solve(0.025)
