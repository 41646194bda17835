"""The prior of the learning rate α and the decision noise λ, and the prior of their product that follows from it."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError

_POINTS = 801  # of the grids of shares and of splits


class Prior(NamedTuple):
    """The prior of the learning rate α = sigmoid(a) and the decision noise λ = `max_noise` × sigmoid(b).

    Parameters
    ----------
    mean : float
        The mean of the normal prior of a, and of b. From -6 to 3.
    sd : float
        The standard deviation of that prior. From 0.2 to 5.
    max_noise : float
        The upper limit of λ. From 0.1 to 100.
    """

    mean: float = -1.5
    sd: float = 1.5
    max_noise: float = 10.0


DEFAULT_PRIOR = Prior()


def checked(prior: Prior) -> Prior:
    """Refuse a prior that the grids cannot integrate. Return it in floats, so that kernels compile only once."""
    if not (-6 <= prior.mean <= 3 and 0.2 <= prior.sd <= 5 and 0.1 <= prior.max_noise <= 100):
        raise RuleshiftError(
            f"{prior}: expected a mean from -6 to 3, an sd from 0.2 to 5, and max_noise from 0.1 to 100."
        )
    return Prior(float(prior.mean), float(prior.sd), float(prior.max_noise))


@compiled
def log_normal(prior: Prior, logits: Floats) -> Floats:
    """Return the log prior density of each value of a, or of b."""
    return -0.5 * ((logits - prior.mean) / prior.sd) ** 2 - np.log(prior.sd * np.sqrt(2 * np.pi))


@cache
def log_prior_of_shares(prior: Prior) -> tuple[Floats, Floats]:
    """Return a grid of shares, and the log prior density of each.

    A share is logit(rate / max_noise), where rate = α λ. Since log(rate / max_noise) is log sigmoid(a) plus
    log sigmoid(b), a share's density is an integral over all ways to split that logarithm into two parts.
    """
    extreme_logits = np.array([-5.5, 7]) * prior.sd + prior.mean
    extreme_logs = 2 * log_expit(extreme_logits)
    lowest, highest = extreme_logs - np.log(-np.expm1(extreme_logs))
    shares = np.linspace(lowest, highest, _POINTS)

    # Rows are shares. Columns are splits: the logit of the fraction of the logarithm that is log sigmoid(a).
    logs = log_expit(shares)[:, None]
    splits, step = np.linspace(-20, 20, _POINTS, retstep=True)
    density = np.log(-logs) + log_expit(splits) + log_expit(-splits)  # the Jacobian of the split
    for part in (logs * expit(splits), logs * expit(-splits)):
        log_complement = np.log(-np.expm1(part))  # log(1 - sigmoid), the Jacobian between the part and its logit
        density = density + log_normal(prior, part - log_complement) - log_complement
    return shares, logsumexp(density, axis=1) + np.log(step) + log_expit(-shares)
