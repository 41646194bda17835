"""The bootstrap test on the t statistic (Efron & Tibshirani 1993, chapter 16), with participants as the unit."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import numpy.typing as npt

from ruleshift.analysis.stats.samples import as_samples, hedges_g, mean_difference, varies
from ruleshift.core.arrays import Floats

FEWEST = 3  # participants in a group; with two, half of all resamples have no variance
RESAMPLES = 9999
_AT_ONCE = 2_000_000  # draws held in memory


class Comparison(NamedTuple):
    """The outcome of a bootstrap test. The difference is the first group's mean minus the second's, or minus 0."""

    difference: float
    low: float
    high: float
    """The difference's 95% interval: all values that the same test would not reject. NaN if it is unbounded."""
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
    samples = as_samples(first, second)
    # One group of three has no variance in a ninth of its resamples, so its p could never fall below 0.11.
    fewest = FEWEST + 1 if second is None else FEWEST
    if min(map(len, samples)) < fewest or not varies(samples):
        return None
    difference = mean_difference(samples)
    error = np.sqrt(sum(sample.var(ddof=1) / len(sample) for sample in samples))
    t = difference / error

    null_t = _absolute_t_under_the_null(samples, error, rng, resamples)
    p = (1 + np.count_nonzero(null_t >= abs(t))) / (1 + resamples)
    critical_t = np.quantile(null_t, 0.95, method="higher")
    margin = critical_t * error if np.isfinite(critical_t) else np.nan
    return Comparison(difference, difference - margin, difference + margin, *hedges_g(samples), t, p)


def _absolute_t_under_the_null(
    samples: Sequence[Floats], error: float, rng: np.random.Generator, resamples: int
) -> Floats:
    """A resample without variance, next to the observed standard `error`, counts as infinitely extreme."""
    differences = np.zeros(resamples)
    squared_errors = np.zeros(resamples)
    for sign, sample in zip((1, -1), samples, strict=False):
        centred = sample - sample.mean()
        batches = 1 + resamples * len(sample) // _AT_ONCE
        for batch in np.array_split(np.arange(resamples), batches):
            draws = rng.choice(centred, (len(batch), len(sample)))
            differences[batch] += sign * draws.mean(axis=1)
            squared_errors[batch] += draws.var(axis=1, ddof=1) / len(sample)
    has_variance = squared_errors > (1e-9 * error) ** 2
    return np.divide(abs(differences), np.sqrt(squared_errors), out=np.full(resamples, np.inf), where=has_variance)
