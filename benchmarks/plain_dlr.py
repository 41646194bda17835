"""The DLR fit as it would be written in plain numpy and scipy: the same priors, evidences and interval."""

import numpy as np
from scipy import optimize
from scipy.special import expit, log_expit, logsumexp

MEAN = -1.5
SD = 1.5
MAX_NOISE = 10
_AXIS, _STEP = np.linspace(-10, 7, 86, retstep=True)


def loglik(run, rate):
    """Vectorised over rates, since the trials must be taken in order."""
    weights = np.zeros((25, *np.shape(rate)))
    total = 0.0
    for (unit,), sun, said_sun in zip(*run, strict=True):
        total += log_expit(weights[unit] if said_sun else -weights[unit])
        weights[unit] += rate * (sun - expit(weights[unit]))
    return total


def log_prior(a, b):
    return -((a - MEAN) ** 2 + (b - MEAN) ** 2) / (2 * SD**2) - np.log(2 * np.pi * SD**2)


def fit(run):
    """The rate, its interval, and the exact and Laplace evidences."""
    a, b = (grid.ravel() for grid in np.meshgrid(_AXIS, _AXIS))
    rates = MAX_NOISE * expit(a) * expit(b)
    known = np.geomspace(1e-8, MAX_NOISE, 800)
    heights = np.interp(np.log(rates), np.log(known), loglik(run, known)) + log_prior(a, b)
    order = rates.argsort()
    interval = np.interp([0.025, 0.975], np.exp(heights - logsumexp(heights))[order].cumsum(), rates[order])

    def cost(point):
        return -loglik(run, MAX_NOISE * expit(point).prod(axis=0)) - log_prior(*point)

    mode = optimize.minimize(cost, [a[heights.argmax()], b[heights.argmax()]]).x
    shifts = 1e-3 * np.eye(2)
    corners = np.array([[mode + u + v, mode + u - v, mode - u + v, mode - u - v] for u in shifts for v in shifts])
    hessian = (cost(corners.T).T @ [1, -1, -1, 1]).reshape(2, 2) / 4e-6
    laplace = -cost(mode) + np.log(2 * np.pi) - np.log(np.linalg.det(hessian)) / 2
    return MAX_NOISE * expit(mode).prod(), *interval, logsumexp(heights) + 2 * np.log(_STEP), laplace
