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
from ruleshift.core.arrays import Bools, Floats, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.wpt.rules import LEFT, PATTERNS, RIGHT, SIDES, STRATEGIES, pattern, units
from ruleshift.participants.reading.checking import WPT_RUN
from ruleshift.participants.reading.dataframes import as_read

LEARNERS = (*STRATEGIES, "elemental")


class Run(NamedTuple):
    """The T answered trials of one run, as one model sees them. A missed trial teaches and tells nothing."""

    units: Ints
    """(T, active): where x is 1."""
    sun: Bools
    said_sun: Bools


def active_units(model: str, task: str) -> Ints:
    """(25, active): each pattern's weights. The elemental model has one for each shape on each side."""
    if model not in LEARNERS:
        raise RuleshiftError(f"The model is {model!r}; expected one of {', '.join(LEARNERS)}.")
    return np.column_stack(
        [LEFT - SIDES[0], RIGHT - SIDES[0] + len(SIDES)] if model == "elemental" else [units(model, task)]
    )


def encode(trials: pd.DataFrame, models: tuple[str, ...]) -> dict[str, Run]:
    """One participant's trials of one task, for each model."""
    if any(len(trials[column].unique()) != 1 for column in WPT_RUN):
        raise RuleshiftError("A DLR model describes one run: one participant's trials of one task in one session.")
    answered, task = trials["response"].notna().to_numpy(), trials["task"].iloc[0]
    patterns = pattern(trials["left_sides"].to_numpy(), trials["right_sides"].to_numpy())[answered]
    sun, said_sun = (trials[column].to_numpy()[answered] == "sun" for column in ("weather", "response"))
    return {name: Run(active_units(name, task)[patterns], sun, said_sun) for name in models}


def loglik(trials: pd.DataFrame, model: str, rate: float, noise: float = 1.0) -> float:
    """The log-likelihood of one run's responses, in nats. With `noise`, `rate` is the separate variant's α."""
    return float(
        logliks(encode(as_read(trials, "wpt"), (model,))[model], np.array([rate], float), np.array([noise], float))[0]
    )


def replay(run: Run, alpha: float, noise: float) -> tuple[Floats, Floats]:
    """The log-odds of answering Sun before each trial (T,), and the weights after the last, times λ."""
    log_odds, weights = np.empty((len(run.sun), 1)), np.zeros((PATTERNS, 1))
    learn(run, np.array([alpha], float), np.array([noise], float), weights, log_odds)
    return log_odds[:, 0], noise * weights[:, 0]


@compiled
def logliks(run: Run, alphas: Floats, noises: Floats) -> Floats:
    """The log-likelihood at each of N pairs of parameters."""
    return learn(run, alphas, noises, np.zeros((PATTERNS, len(alphas))), np.empty((0, 0)))


@compiled
def learn(run: Run, alphas: Floats, noises: Floats, weights: Floats, log_odds: Floats) -> Floats:
    """`logliks`, from `weights` (25, N), which it updates. Unless that is empty, it fills `log_odds` (T, N)."""
    totals, products = np.zeros(len(alphas)), np.ones(len(alphas))
    for t in range(len(run.sun)):
        first, last, sun, said_sun = run.units[t, 0], run.units[t, -1], run.sun[t], run.said_sun[t]
        for n in range(len(alphas)):
            value = weights[first, n] + (weights[last, n] if last != first else 0.0)
            against = np.exp(-abs(value))  # the odds against the favoured weather
            change = alphas[n] * (sun - (1.0 if value > 0 else against) / (1 + against))
            weights[first, n] += change
            if last != first:
                weights[last, n] += change
            if noises[n] != 1:
                value *= noises[n]
                against = np.exp(-abs(value))
            if len(log_odds):
                log_odds[t, n] = value
            # The response's probability is exp(-|value| if unfavoured) / (1 + against). One log serves many trials.
            totals[n] -= max(-value if said_sun else value, 0.0)
            products[n] *= 1 + against
        if t % 1000 == 999 or t == len(run.sun) - 1:
            for n in range(len(alphas)):
                totals[n] -= np.log(products[n])
                products[n] = 1
    return totals
