"""The classical tests, from scipy.stats, each with its degrees of freedom, an effect size and a 95% interval.

Each returns None where the data cannot carry it.
"""

import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, stats

from ruleshift.analysis.stats.bootstrap import hedges_g

_TINY = 1e-12


class Result(NamedTuple):
    statistic: str
    value: float
    df1: float
    df2: float
    p: float
    effect_size: str
    effect: float
    low: float
    high: float
    n: int


def t_test(first: Any, second: Any = None) -> Result | None:
    """Welch's test of two independent samples; or, given paired differences alone, the paired test."""
    groups = [np.asarray(group, dtype=float) for group in (first, second) if group is not None]
    if min(map(len, groups)) < 2 or sum(map(len, groups)) < 3 or max(map(np.ptp, groups)) < _TINY:
        return None
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Precision loss")  # one group may be all alike, as at a ceiling
        test = stats.ttest_1samp(groups[0], 0) if second is None else stats.ttest_ind(*groups, equal_var=False)
    effect = hedges_g(groups, groups[0].mean() - sum(group.mean() for group in groups[1:]))
    return Result("t", test.statistic, test.df, np.nan, test.pvalue, "Hedges' g", *effect, sum(map(len, groups)))


def one_way_anova(groups: Sequence[Any]) -> Result | None:
    if not _comparable(groups):
        return None
    count = sum(map(len, groups))
    return _f_result(stats.f_oneway(*groups).statistic, len(groups) - 1, count - len(groups), count)


def mixed_anova(groups: Sequence[Any]) -> dict[str, Result | None]:
    """Each group is (participants, 2): a factor between them, and one with two levels within.

    With two levels, the effect between is a one-way ANOVA of participants' means, and the interaction one of
    their differences. The effect within weights groups equally (type III), so unequal sizes do not bias it.
    """
    differences = [group[:, 0] - group[:, 1] for group in groups]
    within = None
    if _comparable(differences):
        sizes = np.array([len(group) for group in groups])
        freedom = sizes.sum() - len(groups)
        error = sum(len(own) * own.var() for own in differences) / freedom
        f = sum(own.mean() for own in differences) ** 2 / (error * (1 / sizes).sum())
        within = _f_result(f, 1, freedom, sizes.sum())
    between = one_way_anova([group.mean(axis=1) for group in groups])
    return {"within": within, "between": between, "interaction": one_way_anova(differences)}


def chi_square(counts: Any) -> Result | None:
    """Pearson's test of a contingency table, without continuity correction."""
    counts = np.asarray(counts)
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return None
    test, scale = stats.chi2_contingency(counts, correction=False), counts.sum() * (min(counts.shape) - 1)
    bounds = _noncentrality(lambda shift: stats.ncx2.cdf(test.statistic, test.dof, shift))
    effect = np.minimum(np.sqrt(np.array([test.statistic, *bounds]) / scale), 1)
    return Result("χ²", test.statistic, test.dof, np.nan, test.pvalue, "Cramér's V", *effect, counts.sum())  # type: ignore[call-arg]


def mcnemar(first: Any, second: Any) -> Result | None:
    """The exact test of paired yes-or-no answers. The effect is the share of discordant pairs that favour `first`."""
    more, fewer = int(np.sum(first > second)), int(np.sum(first < second))
    if not more + fewer:
        return None
    test = stats.binomtest(more, more + fewer)
    low, high = test.proportion_ci()
    return Result(
        "discordant pairs", more + fewer, np.nan, np.nan, test.pvalue, "share", test.statistic, low, high, len(first)
    )


def _comparable(groups: Sequence[Any]) -> bool:
    return len(groups) > 1 and min(map(len, groups)) > 1 and max(map(np.ptp, groups)) > _TINY


def _f_result(f: float, df1: int, df2: int, count: int) -> Result:
    low, high = (
        shift / (shift + df1 + df2 + 1) for shift in _noncentrality(lambda shift: stats.ncf.cdf(f, df1, df2, shift))
    )
    return Result("F", f, df1, df2, stats.f.sf(f, df1, df2), "partial η²", f * df1 / (f * df1 + df2), low, high, count)


def _noncentrality(cdf: Callable[[float], float]) -> list[float]:
    """The noncentralities under which the statistic would be at its 97.5th and its 2.5th percentile."""
    top = 1.0
    while cdf(top) > 0.025:
        top *= 4

    def solve(level: float) -> float:
        return optimize.brentq(lambda shift: cdf(shift) - level, _TINY, top) if cdf(_TINY) > level else 0.0

    return [solve(0.975), solve(0.025)]
