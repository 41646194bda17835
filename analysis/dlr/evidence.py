"""A DLR model's evidence: exact, by quadrature over the rate, and by the paper's Laplace approximation."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from ruleshift.analysis.dlr.likelihood import Floats, Run, logliks

_SHARES: Floats = np.linspace(-20, 12, 1601)  # logit(rate / max_noise)
_COARSE, _FINE = 20, 129  # every 20th share finds the posterior's mass; this many points then sum it
_NEGLIGIBLE = 14  # nats below the peak


class Prior(NamedTuple):
    """α = sigmoid(a) and λ = `max_noise` × sigmoid(b), where a and b are each Normal(`mean`, `sd`)."""

    mean: float = -1.5
    sd: float = 1.5
    max_noise: float = 10.0

    def log_density(self, logit: Any) -> Any:
        return -0.5 * ((logit - self.mean) / self.sd) ** 2 - np.log(self.sd * np.sqrt(2 * np.pi))


class Fit(NamedTuple):
    rate: float
    """α λ at the posterior's mode in (a, b)."""
    loglik: float
    log_evidence: float
    log_evidence_laplace: float


def fit(run: Run, prior: Prior) -> Fit:
    log_prior = _log_prior_of_shares(prior)

    def log_posterior(shares: Floats) -> Floats:
        return logliks(run, prior.max_noise * expit(shares)) + np.interp(shares, _SHARES, log_prior)

    coarse = _SHARES[::_COARSE]
    heights = log_posterior(coarse)
    mass = np.flatnonzero(heights > heights.max() - _NEGLIGIBLE)
    low, high = coarse[np.clip([mass[0] - 1, mass[-1] + 1], 0, len(coarse) - 1)]
    shares, step = np.linspace(low, high, _FINE, retstep=True)
    heights = log_posterior(shares)
    exact = np.logaddexp.reduce(heights) + np.log(step)
    rate, loglik, laplace = _laplace(run, prior, shares[heights.argmax()])
    return Fit(rate, loglik, float(exact), laplace)


@cache
def _log_prior_of_shares(prior: Prior) -> Floats:
    """The prior of each of `_SHARES`, summed over the ways to split log α + log(λ / max_noise) in two."""
    total = log_expit(_SHARES)[:, None]
    splits, step = np.linspace(-16, 16, 321, retstep=True)
    density = np.log(-total) + log_expit(splits) + log_expit(-splits)
    for part in (total * expit(splits), total * expit(-splits)):
        log_rest = np.log(-np.expm1(part))
        density = density + prior.log_density(part - log_rest) - log_rest
    return logsumexp(density, axis=1) + np.log(step) + log_expit(-_SHARES)


def _laplace(run: Run, prior: Prior, share: float) -> tuple[float, float, float]:
    """Newton's method in (a, b), from the best share. The likelihood is a function of z = log(rate) alone."""
    delta = 1e-3

    def evaluate(logits: Floats) -> tuple[float, Floats, Floats, Floats]:
        levels = expit(logits)
        low, here, high = values = logliks(run, prior.max_noise * levels.prod() * np.exp([-delta, 0, delta]))
        slope, bend, dz = (high - low) / (2 * delta), (high - 2 * here + low) / delta**2, 1 - levels
        gradient = slope * dz - (logits - prior.mean) / prior.sd**2
        curvature = np.diag(slope * levels * dz + prior.sd**-2) - bend * np.outer(dz, dz)
        return here + prior.log_density(logits).sum(), gradient, curvature, values

    half = log_expit(share) / 2
    logits = np.full(2, half - np.log(-np.expm1(half)))
    height, gradient, curvature, values = evaluate(logits)
    damping = 0.0
    for _ in range(100):
        lift = damping + max(0.0, 0.01 - np.linalg.eigvalsh(curvature)[0])
        step = np.linalg.solve(curvature + lift * np.eye(2), gradient)
        if np.abs(step).max() < 1e-5:
            break
        if (trial := evaluate(logits + step))[0] > height:
            logits, damping = logits + step, damping / 4
            height, gradient, curvature, values = trial
        else:
            damping = 4 * damping + 1
    laplace = height + np.log(2 * np.pi) - np.linalg.slogdet(curvature)[1] / 2
    return float(prior.max_noise * expit(logits).prod()), float(values[1]), float(laplace)
