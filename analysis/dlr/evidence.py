"""A DLR model's evidence: exact, by quadrature, and by the paper's Laplace approximation."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logsumexp

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.dlr.likelihood import Run, logliks
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError

_POINTS = 33  # along each axis of a quadrature's grid
_PLACES = {size: np.indices((_POINTS,) * size).reshape(size, -1) for size in (1, 2)}
_NEGLIGIBLE = 12  # nats below the peak
_STENCIL = 1e-3 * np.array([[0.0, 1, -1, 0, 0, 1, -1], [0, 0, 0, 1, -1, 1, -1]])  # for derivatives in (a, b)


class Prior(NamedTuple):
    """α = sigmoid(a) and λ = `max_noise` × sigmoid(b), where a and b are each Normal(`mean`, `sd`)."""

    mean: float = -1.5
    sd: float = 1.5
    max_noise: float = 10.0


class Fit(NamedTuple):
    loglik: float
    """At the posterior's mode in (a, b), where `rate`, `alpha` and `noise` are taken too."""
    log_evidence: float
    log_evidence_laplace: float = np.nan
    rate: float = np.nan
    """α λ, with its central 95% credible interval."""
    rate_low: float = np.nan
    rate_high: float = np.nan
    alpha: float = np.nan
    noise: float = np.nan
    """These two are given only by the separate variant. As published, the data cannot tell them apart."""

    @property
    def parameters(self) -> tuple[float, float]:
        """For `likelihood.replay`."""
        return (self.rate, 1.0) if np.isnan(self.alpha) else (self.alpha, self.noise)


def fit(run: Run, prior: Prior, separate: bool = False) -> Fit:
    if not (-6 <= prior.mean <= 3 and 0.2 <= prior.sd <= 5 and 0.1 <= prior.max_noise <= 100):
        raise RuleshiftError(
            f"{prior}: expected a mean from -6 to 3, an sd from 0.2 to 5, and max_noise from 0.1 to 100."
        )
    prior = Prior._make(map(float, prior))
    if separate:
        box = [(prior.mean - 8 * prior.sd, prior.mean + 8 * prior.sd)] * 2
        exact, logits, mass = _integrate(lambda logits: _log_joint(run, prior, True, logits), box)
        rates, start = prior.max_noise * expit(logits).prod(axis=0), logits[:, mass.argmax()].copy()
    else:  # one dimension, the share of max_noise that the rate is, on the logit scale
        known, log_prior = log_prior_of_shares(prior)

        def log_joint(shares: Floats) -> Floats:
            rates = prior.max_noise * expit(shares[0])
            return logliks(run, rates, np.ones(len(rates))) + np.interp(shares[0], known, log_prior)

        exact, (shares,), mass = _integrate(log_joint, [(known[0], known[-1])])
        rates, level = prior.max_noise * expit(shares), np.sqrt(expit(shares[mass.argmax()]))
        start = np.full(2, np.log(level / (1 - level)))
    order = rates.argsort()
    low, high = np.exp(np.interp([0.025, 0.975], (mass[order].cumsum() - mass[order] / 2), np.log(rates[order])))
    a, b, loglik, laplace = _laplace(run, prior, separate, start)
    alpha, noise = float(expit(a)), float(prior.max_noise * expit(b))
    return Fit(loglik, exact, laplace, alpha * noise, low, high, *((alpha, noise) if separate else ()))


def _integrate(log_density: Callable[[Floats], Floats], box: list[tuple[float, float]]) -> tuple[float, Floats, Floats]:
    """The log integral, the grid (dimensions, points), and each point's share. The grid closes in on the mass."""
    places = _PLACES[len(box)]
    low, high = np.array(box).T
    for closing in range(12):
        step = (high - low) / (_POINTS - 1)
        heights = log_density(grid := low[:, None] + step[:, None] * places)
        kept = places[:, heights > heights.max() - _NEGLIGIBLE]
        first, last = kept.min(axis=1), kept.max(axis=1)
        if closing and (last - first).min() >= 0.6 * _POINTS:
            break
        low, high = low + step * (first - 1), low + step * (last + 1)
    mass = np.exp(heights - heights.max())
    return float(heights.max() + np.log(mass.sum() * step.prod())), grid, mass / mass.sum()


@cache
def log_prior_of_shares(prior: Prior) -> tuple[Floats, Floats]:
    """Shares and their log prior, summed over the ways to split log α + log(λ / max_noise) in two."""
    reach = np.array([-5.5, 7]) * prior.sd + prior.mean
    ends = 2 * log_expit(reach)
    low, high = ends - np.log(-np.expm1(ends))
    shares = np.linspace(low, high, 801)
    total, (splits, step) = log_expit(shares)[:, None], np.linspace(-20, 20, 801, retstep=True)
    density = np.log(-total) + log_expit(splits) + log_expit(-splits)
    for part in (total * expit(splits), total * expit(-splits)):
        log_rest = np.log(-np.expm1(part))
        density = density + _log_normal(prior, part - log_rest) - log_rest
    return shares, logsumexp(density, axis=1) + np.log(step) + log_expit(-shares)


@compiled
def _log_normal(prior: Prior, logits: Floats) -> Floats:
    return -0.5 * ((logits - prior.mean) / prior.sd) ** 2 - np.log(prior.sd * np.sqrt(2 * np.pi))


@compiled
def _log_joint(run: Run, prior: Prior, separate: bool, logits: Floats) -> Floats:
    """At each column (a, b) of `logits`."""
    alphas, noises = np.empty(logits.shape[1]), np.empty(logits.shape[1])
    for n in range(len(alphas)):
        alpha, noise = 1 / (1 + np.exp(-logits[0, n])), prior.max_noise / (1 + np.exp(-logits[1, n]))
        alphas[n], noises[n] = (alpha, noise) if separate else (alpha * noise, 1.0)
    totals, priors = logliks(run, alphas, noises), _log_normal(prior, logits)
    for n in range(len(totals)):
        totals[n] += priors[0, n] + priors[1, n]
    return totals


@compiled
def _laplace(run: Run, prior: Prior, separate: bool, start: Floats) -> tuple[float, float, float, float]:
    """Newton's method, damped where it loses ground. Returns a, b, the log-likelihood there, and the evidence."""
    a, b, step_a, step_b, damping = start[0], start[1], 0.0, 0.0, 0.0
    height, slope_a, slope_b, aa, bb, ab = -np.inf, 0.0, 0.0, 1.0, 1.0, 0.0
    points, delta = np.empty(_STENCIL.shape), _STENCIL[0, 1]
    for _ in range(200):
        for n in range(points.shape[1]):
            points[0, n], points[1, n] = a + step_a + _STENCIL[0, n], b + step_b + _STENCIL[1, n]
        f = _log_joint(run, prior, separate, points)
        if f[0] >= height:
            a, b, height, damping = a + step_a, b + step_b, f[0], damping / 4
            slope_a, slope_b = (f[1] - f[2]) / (2 * delta), (f[3] - f[4]) / (2 * delta)
            aa, bb = (2 * f[0] - f[1] - f[2]) / delta**2, (2 * f[0] - f[3] - f[4]) / delta**2
            ab = ((2 * f[0] - f[5] - f[6]) / delta**2 - aa - bb) / 2
        else:
            damping = 4 * damping + 1
        lift = damping + max(0.0, 0.01 - (aa + bb) / 2 + np.hypot((aa - bb) / 2, ab))  # keeps it a maximum
        size = (aa + lift) * (bb + lift) - ab**2
        step_a, step_b = ((bb + lift) * slope_a - ab * slope_b) / size, ((aa + lift) * slope_b - ab * slope_a) / size
        if max(abs(step_a), abs(step_b)) < 1e-4:
            break
    points[0, 0], points[1, 0] = a, b
    priors = _log_normal(prior, points)
    return a, b, height - priors[0, 0] - priors[1, 0], height + np.log(2 * np.pi) - np.log(aa * bb - ab**2) / 2
