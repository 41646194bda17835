"""Dynamic logistic regression (Menghi & Penny, Eq. 1-4).

Weights start at 0. On each trial the response is scored by sigmoid(λ w·x), and then w += α x (weather - g).

As published, g is that same sigmoid(λ w·x), and the likelihood depends on α and λ only through `rate` = α λ. In
the separate variant g = sigmoid(w·x), so λ acts on the response alone. The published model is then the variant
with α = rate and λ = 1, which is how one kernel serves both.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.dlr.models import MAX_WEIGHTS, NO_WEIGHT, Model, active_units, find_model
from ruleshift.core.arrays import Bools, Floats, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.wpt.rules import pattern
from ruleshift.participants.reading.dataframes import as_read
from ruleshift.participants.schema import SCHEMAS

_TRIALS_PER_LOG = 1000  # each factor of a product is at most 2, and 2 ** 1000 is still a finite float


class Answers(NamedTuple):
    """The T answered trials of one run. A missed trial teaches and tells nothing."""

    complexity: str
    patterns: Ints
    sun: Bools
    said_sun: Bools


class Run(NamedTuple):
    """The T answered trials of one run, as one model sees them."""

    units: Ints
    """(T, most weights of a pattern): the indices at which x is 1, filled up with `NO_WEIGHT`."""
    sun: Bools
    said_sun: Bools


def read_answers(trials: pd.DataFrame) -> Answers:
    """Check that the trials are one run, and keep those that were answered."""
    trials = as_read(trials, "wpt")
    if any(len(trials[column].unique()) != 1 for column in SCHEMAS["wpt"].run_keys):
        raise RuleshiftError("A DLR model describes one run: one participant's trials of one task in one session.")
    answered = trials["response"].notna().to_numpy()
    patterns = pattern(trials["left_sides"].to_numpy(), trials["right_sides"].to_numpy())
    return Answers(
        complexity=trials["task"].iloc[0],
        patterns=patterns[answered],
        sun=trials["weather"].to_numpy()[answered] == "sun",
        said_sun=trials["response"].to_numpy()[answered] == "sun",
    )


def encode(answers: Answers, units: Ints) -> Run:
    """Replace each trial's pattern by its row in a model's table of `active_units`."""
    return Run(units[answers.patterns], answers.sun, answers.said_sun)


def loglik(trials: pd.DataFrame, model: str | Model, rate: float, noise: float = 1.0) -> float:
    """Compute the log-likelihood of one run's responses at given parameters.

    Parameters
    ----------
    trials : pandas.DataFrame
        One run: one participant's trials of one complexity in one session. Missed trials are skipped.
    model : {"configural", "rule", "mixed", "elemental"} or subclass of WeatherModel
        The learning model.
    rate : float
        The learning rate α times the decision noise λ. If `noise` is given, it is α alone.
    noise : float
        The decision noise λ of the separate variant, in which λ acts on the response and not on learning.

    Returns
    -------
    float
        The log-likelihood of all answered trials, in nats.
    """
    answers = read_answers(trials)
    run = encode(answers, active_units(find_model(model), answers.complexity))
    return float(logliks(run, np.array([rate], float), np.array([noise], float))[0])


def replay(run: Run, alpha: float, noise: float) -> tuple[Floats, Floats]:
    """Return the log-odds of answering Sun before each trial (T,), and the weights after the last, times λ."""
    log_odds = np.empty((len(run.sun), 1))
    weights = np.zeros((MAX_WEIGHTS, 1))
    learn(run, np.array([alpha], float), np.array([noise], float), weights, log_odds)
    return log_odds[:, 0], noise * weights[:, 0]


@compiled
def logliks(run: Run, alphas: Floats, noises: Floats) -> Floats:
    """Return the log-likelihood at each of N pairs of parameters."""
    size = run.units.max() + 1 if len(run.units) else 0
    return learn(run, alphas, noises, np.zeros((size, len(alphas))), np.empty((0, 0)))


@compiled
def learn(run: Run, alphas: Floats, noises: Floats, weights: Floats, log_odds: Floats) -> Floats:
    """Go through the trials at N pairs of parameters at once, and return each pair's log-likelihood.

    It starts from `weights` (weights, N), and updates them in place. It fills `log_odds` (T, N), unless that is empty.
    """
    totals = np.zeros(len(alphas))
    products = np.ones(len(alphas))
    values = np.empty(len(alphas))
    changes = np.empty(len(alphas))
    for t in range(len(run.sun)):
        sun = run.sun[t]
        said_sun = run.said_sun[t]

        # Add up the pattern's weights.
        values[:] = 0.0
        for place in range(run.units.shape[1]):
            unit = run.units[t, place]
            if unit != NO_WEIGHT:
                for n in range(len(alphas)):
                    values[n] += weights[unit, n]

        for n in range(len(alphas)):
            # Predict the weather.
            value = values[n]
            odds_against = np.exp(-abs(value))  # against the favoured weather, so that exp cannot overflow
            p_sun = (1.0 if value > 0 else odds_against) / (1 + odds_against)
            changes[n] = alphas[n] * (sun - p_sun)

            # Score the response. Its probability is exp(-|value| if it was not favoured) / (1 + odds_against).
            if noises[n] != 1:
                value *= noises[n]
                odds_against = np.exp(-abs(value))
            if len(log_odds):
                log_odds[t, n] = value
            totals[n] -= max(-value if said_sun else value, 0.0)
            products[n] *= 1 + odds_against

        # Learn from the weather.
        for place in range(run.units.shape[1]):
            unit = run.units[t, place]
            if unit != NO_WEIGHT:
                for n in range(len(alphas)):
                    weights[unit, n] += changes[n]

        # Logarithms are slow, so one is taken of the product of many trials' denominators.
        if (t + 1) % _TRIALS_PER_LOG == 0 or t == len(run.sun) - 1:
            for n in range(len(alphas)):
                totals[n] -= np.log(products[n])
                products[n] = 1
    return totals
