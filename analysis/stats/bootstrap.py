"""The bootstrap test on the t statistic (Efron & Tibshirani 1993, chapter 16), with participants as the unit."""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt

FEWEST = 3  # participants in a group; with two, half of all resamples have no variance
RESAMPLES = 9999
_AT_ONCE = 2_000_000  # draws held in memory


class Comparison(NamedTuple):
    difference: float
    low: float
    high: float
    """The difference's 95% interval: all values that the same test would not reject. Empty if unbounded."""
    hedges_g: float
    g_low: float
    g_high: float
    t: float
    p: float


def bootstrap_t(
    first: npt.ArrayLike, second: npt.ArrayLike | None, rng: np.random.Generator, resamples: int = RESAMPLES
) -> Comparison | None:
    """Test, on both sides, whether two groups' means differ, or whether one group's mean differs from 0.

    Each group is centred, so that the null hypothesis holds, and resampled alone; variances may differ.
    Returns None if a group is smaller than `FEWEST` (one more, for a group alone), or if nothing varies.
    """
    groups = [np.asarray(group, dtype=float) for group in (first, second) if group is not None]
    # One group of three has no variance in a ninth of its resamples, so its p could never fall below 0.11.
    if min(map(len, groups)) < FEWEST + (second is None) or max(map(np.ptp, groups)) < 1e-12:
        return None
    difference = groups[0].mean() - sum(group.mean() for group in groups[1:])
    error = np.sqrt(sum(group.var(ddof=1) / len(group) for group in groups))

    means, variances = np.zeros(resamples), np.zeros(resamples)
    for sign, group in zip((1, -1), groups, strict=False):
        for part in np.array_split(np.arange(resamples), 1 + resamples * len(group) // _AT_ONCE):
            draws = rng.choice(group - group.mean(), (len(part), len(group)))
            means[part] += sign * draws.mean(axis=1)
            variances[part] += draws.var(axis=1, ddof=1) / len(group)
    null = np.divide(
        abs(means), np.sqrt(variances), out=np.full(resamples, np.inf), where=variances > (1e-9 * error) ** 2
    )
    critical = np.quantile(null, 0.95, method="higher")
    reach = critical * error if np.isfinite(critical) else np.nan
    p = (1 + np.count_nonzero(null >= abs(difference / error))) / (1 + resamples)
    return Comparison(
        difference, difference - reach, difference + reach, *hedges_g(groups, difference), difference / error, p
    )


def hedges_g(groups: list[npt.NDArray[np.float64]], difference: float) -> tuple[float, float, float]:
    """The difference in pooled SDs, corrected for small samples, with its large-sample 95% interval."""
    freedom = sum(len(group) - 1 for group in groups)
    pooled = np.sqrt(sum(group.var() * len(group) for group in groups) / freedom)
    g = (1 - 3 / (4 * freedom - 1)) * difference / pooled
    reach = 1.96 * np.sqrt(sum(1 / len(group) for group in groups) + g**2 / (2 * sum(map(len, groups))))
    return g, g - reach, g + reach
