"""A DLR model's evidence: exact, by quadrature, and by the paper's Laplace approximation.

Throughout, a and b are the logits of the parameters: α = sigmoid(a), and λ = max_noise × sigmoid(b).
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.dlr.likelihood import Run, logliks
from ruleshift.analysis.dlr.prior import Prior, checked, log_normal, log_prior_of_shares
from ruleshift.core.arrays import Floats

_POINTS = 33  # along each axis of a quadrature's grid
_GRID_INDICES = {dimensions: np.indices((_POINTS,) * dimensions).reshape(dimensions, -1) for dimensions in (1, 2)}
_NEGLIGIBLE = 12  # nats below the peak
_MOST_ZOOMS = 12
_MOST_NEWTON_STEPS = 200
_DELTA = 1e-3
# Derivatives come from the heights at these offsets in (a, b): the centre, ±a, ±b, and ±both.
_STENCIL = _DELTA * np.array([[0.0, 1, -1, 0, 0, 1, -1], [0, 0, 0, 1, -1, 1, -1]])


class Fit(NamedTuple):
    """One model of one run. A value that the model does not have is NaN.

    Parameters
    ----------
    loglik : float
        The log-likelihood of the run at the posterior's mode, in nats.
    log_evidence : float
        The log marginal likelihood, by quadrature, in nats. Models are compared by it.
    log_evidence_laplace : float
        The paper's Laplace approximation of it, in nats.
    rate : float
        The learning rate α times the decision noise λ, at the posterior's mode.
    rate_low, rate_high : float
        The central 95% credible interval of `rate`.
    alpha, noise : float
        The learning rate α and the decision noise λ, at the posterior's mode. Only the separate variant has them.
    """

    loglik: float
    log_evidence: float
    log_evidence_laplace: float = np.nan
    rate: float = np.nan
    rate_low: float = np.nan
    rate_high: float = np.nan
    alpha: float = np.nan
    noise: float = np.nan

    @property
    def parameters(self) -> tuple[float, float]:
        """The `rate` and `noise` at which :func:`ruleshift.analysis.dlr.loglik` gives this fit's `loglik`."""
        if np.isnan(self.alpha):
            return self.rate, 1.0
        return self.alpha, self.noise


class _Quadrature(NamedTuple):
    log_evidence: float
    rates: Floats
    """At each point of the grid."""
    mass: Floats
    """Each point's share of the posterior."""
    peak: Floats
    """The (a, b) of the highest point."""


def fit(run: Run, prior: Prior, separate: bool = False) -> Fit:
    """Find one model's evidence, its most probable parameters, and the interval of its rate."""
    prior = checked(prior)
    exact = _over_both_logits(run, prior) if separate else _over_the_rate(run, prior)
    rate_low, rate_high = _credible_interval(exact.rates, exact.mass)
    a, b, loglik, laplace = _laplace(run, prior, separate, exact.peak)
    alpha = float(expit(a))
    noise = float(prior.max_noise * expit(b))
    if separate:
        return Fit(loglik, exact.log_evidence, laplace, alpha * noise, rate_low, rate_high, alpha, noise)
    return Fit(loglik, exact.log_evidence, laplace, alpha * noise, rate_low, rate_high)


def _over_both_logits(run: Run, prior: Prior) -> _Quadrature:
    """Integrate the separate variant over a and b."""
    limits = (prior.mean - 8 * prior.sd, prior.mean + 8 * prior.sd)
    log_evidence, logits, mass = _integrate(lambda logits: _log_joint(run, prior, True, logits), [limits, limits])
    rates = prior.max_noise * expit(logits).prod(axis=0)
    return _Quadrature(log_evidence, rates, mass, peak=logits[:, mass.argmax()].copy())


def _over_the_rate(run: Run, prior: Prior) -> _Quadrature:
    """Integrate the published model over its one dimension: the share, which is logit(rate / max_noise)."""
    known_shares, log_prior = log_prior_of_shares(prior)

    def log_joint(grid: Floats) -> Floats:
        rates = prior.max_noise * expit(grid[0])
        return logliks(run, rates, np.ones(len(rates))) + np.interp(grid[0], known_shares, log_prior)

    log_evidence, (shares,), mass = _integrate(log_joint, [(known_shares[0], known_shares[-1])])
    # The likelihood and the prior are both symmetric in a and b, so the search for the mode starts where a = b.
    alpha = np.sqrt(expit(shares[mass.argmax()]))
    peak = np.full(2, np.log(alpha / (1 - alpha)))
    return _Quadrature(log_evidence, prior.max_noise * expit(shares), mass, peak)


def _integrate(log_density: Callable[[Floats], Floats], box: list[tuple[float, float]]) -> tuple[float, Floats, Floats]:
    """Return the log integral, the grid (dimensions, points), and each point's share of the integral.

    The grid zooms in until the points that are not negligible fill most of it.
    """
    indices = _GRID_INDICES[len(box)]
    low, high = np.array(box).T
    for zoom in range(_MOST_ZOOMS):
        step = (high - low) / (_POINTS - 1)
        grid = low[:, None] + step[:, None] * indices
        heights = log_density(grid)
        kept = indices[:, heights > heights.max() - _NEGLIGIBLE]
        first = kept.min(axis=1)
        last = kept.max(axis=1)
        if zoom > 0 and (last - first).min() >= 0.6 * _POINTS:
            break
        high = low + step * (last + 1)
        low = low + step * (first - 1)
    mass = np.exp(heights - heights.max())
    log_integral = heights.max() + np.log(mass.sum() * step.prod())
    return float(log_integral), grid, mass / mass.sum()


def _credible_interval(rates: Floats, mass: Floats) -> Floats:
    order = rates.argsort()
    mass_below = mass[order].cumsum() - mass[order] / 2
    return np.exp(np.interp([0.025, 0.975], mass_below, np.log(rates[order])))


@compiled
def _log_joint(run: Run, prior: Prior, separate: bool, logits: Floats) -> Floats:
    """Return the log-likelihood plus the log prior, at each column (a, b) of `logits`."""
    # Loops are used for what numpy could do in a line, because numba compiles them several times faster.
    alphas = np.empty(logits.shape[1])
    noises = np.empty(logits.shape[1])
    for n in range(len(alphas)):
        alphas[n] = 1 / (1 + np.exp(-logits[0, n]))
        noises[n] = prior.max_noise / (1 + np.exp(-logits[1, n]))
        if not separate:
            alphas[n] *= noises[n]
            noises[n] = 1.0
    totals = logliks(run, alphas, noises)
    log_priors = log_normal(prior, logits)
    for n in range(len(totals)):
        totals[n] += log_priors[0, n] + log_priors[1, n]
    return totals


@compiled
def _laplace(run: Run, prior: Prior, separate: bool, start: Floats) -> tuple[float, float, float, float]:
    """Climb to the posterior's mode by Newton's method. Return a, b, the log-likelihood there, and the evidence."""
    a, b = start[0], start[1]
    height = -np.inf
    slope_a = slope_b = 0.0
    curve_a = curve_b = 1.0  # the diagonal of the negative Hessian
    curve_ab = 0.0
    step_a = step_b = 0.0
    damping = 0.0
    points = np.empty(_STENCIL.shape)
    for _ in range(_MOST_NEWTON_STEPS):
        for n in range(points.shape[1]):
            points[0, n] = a + step_a + _STENCIL[0, n]
            points[1, n] = b + step_b + _STENCIL[1, n]
        heights = _log_joint(run, prior, separate, points)

        # A step that gains is taken. One that loses is tried again, with more damping to make it shorter.
        if heights[0] >= height:
            a += step_a
            b += step_b
            height = heights[0]
            damping /= 4
            slope_a = (heights[1] - heights[2]) / (2 * _DELTA)
            slope_b = (heights[3] - heights[4]) / (2 * _DELTA)
            curve_a = (2 * height - heights[1] - heights[2]) / _DELTA**2
            curve_b = (2 * height - heights[3] - heights[4]) / _DELTA**2
            curve_ab = ((2 * height - heights[5] - heights[6]) / _DELTA**2 - curve_a - curve_b) / 2
        else:
            damping = 4 * damping + 1

        # The diagonal is lifted until the smaller eigenvalue is at least 0.01, so that the step leads uphill.
        lift = damping + max(0.0, 0.01 - (curve_a + curve_b) / 2 + np.hypot((curve_a - curve_b) / 2, curve_ab))
        determinant = (curve_a + lift) * (curve_b + lift) - curve_ab**2
        step_a = ((curve_b + lift) * slope_a - curve_ab * slope_b) / determinant
        step_b = ((curve_a + lift) * slope_b - curve_ab * slope_a) / determinant
        if max(abs(step_a), abs(step_b)) < 1e-4:
            break

    points[0, 0] = a
    points[1, 0] = b
    log_priors = log_normal(prior, points)
    loglik = height - log_priors[0, 0] - log_priors[1, 0]
    log_evidence = height + np.log(2 * np.pi) - np.log(curve_a * curve_b - curve_ab**2) / 2
    return a, b, loglik, log_evidence
