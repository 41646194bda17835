"""Random-effects comparison of models across participants (Stephan et al. 2009)."""

import numpy as np
from scipy import stats
from scipy.special import digamma, softmax

from ruleshift.core.arrays import Floats

_MOST_ITERATIONS = 10_000
_QUANTILES = 2000


def random_effects(log_evidence: Floats) -> tuple[Floats, Floats]:
    """Return each model's expected frequency and exceedance probability, from (participants, models) evidences.

    The frequencies have a flat Dirichlet prior, and their posterior is the variational one.
    """
    counts = np.ones(log_evidence.shape[1])
    for _ in range(_MOST_ITERATIONS):
        before = counts
        counts = 1 + softmax(log_evidence + digamma(counts), axis=1).sum(axis=0)
        if np.abs(counts - before).max() < 1e-7:
            break
    return counts / counts.sum(), _exceedance(counts)


def _exceedance(counts: Floats) -> Floats:
    """Return the probability that each part of a Dirichlet is the largest.

    A Dirichlet is a set of gamma variables divided by their sum. So the probability that all others are smaller is
    averaged over evenly spaced quantiles of each variable.
    """
    levels = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    quantiles = stats.gamma.ppf(levels, counts[:, None])  # (models, quantiles)
    is_smaller = stats.gamma.cdf(quantiles[:, None], counts[None, :, None])  # (models, other models, quantiles)
    is_smaller[np.diag_indices(len(counts))] = 1
    return is_smaller.prod(axis=1).mean(axis=1)
