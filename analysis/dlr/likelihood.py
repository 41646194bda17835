"""Dynamic logistic regression (Menghi & Penny, Eq. 1-4).

Weights start at 0. On each trial the model predicts g = sigmoid(λ w·x), the response is scored by g, and then
w += α x (weather - g). Here x is one-hot, and the likelihood depends on α and λ only through `rate` = α λ.
"""

from typing import NamedTuple

import numpy as np
import numpy.typing as npt
import pandas as pd

from ruleshift.analysis.compiled import compiled
from ruleshift.experiments.wpt.rules import PATTERNS, STRATEGIES, pattern, units
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.table import WPT_RUN

Floats = npt.NDArray[np.float64]


class Run(NamedTuple):
    """The answered trials of one run, as one strategy sees them. A missed trial teaches and tells nothing."""

    unit: npt.NDArray[np.int64]
    sun: npt.NDArray[np.bool_]
    said_sun: npt.NDArray[np.bool_]


def encode(trials: pd.DataFrame) -> dict[str, Run]:
    """One participant's trials of one task, for each strategy."""
    if any(len(trials[column].unique()) != 1 for column in WPT_RUN):
        raise RuleshiftError("A DLR model describes one run: one participant's trials of one task in one session.")
    answered = trials["response"].notna().to_numpy()
    patterns = pattern(trials["left_sides"].to_numpy(), trials["right_sides"].to_numpy())[answered]
    sun, said_sun = (trials[column].to_numpy()[answered] == "sun" for column in ("weather", "response"))
    return {name: Run(units(name, trials["task"].iloc[0])[patterns], sun, said_sun) for name in STRATEGIES}


def loglik(trials: pd.DataFrame, model: str, rate: float) -> float:
    """The log-likelihood of one run's responses under the configural, rule or mixed model, in nats."""
    if model not in STRATEGIES:
        raise RuleshiftError(f"The model is {model!r}; expected one of {', '.join(STRATEGIES)}.")
    return float(score_responses(encode(trials)[model], float(rate)).sum())


@compiled
def score_responses(run: Run, rate: float) -> Floats:
    """The log probability of each response."""
    log_odds, scores = np.zeros(PATTERNS), np.empty(len(run.unit))
    for t in range(len(run.unit)):
        value = log_odds[run.unit[t]]
        odds_against = np.exp(-abs(value))  # of the favoured answer
        scores[t] = -np.log1p(odds_against) - (abs(value) if (value > 0) != run.said_sun[t] else 0.0)
        p_sun = (1.0 if value > 0 else odds_against) / (1 + odds_against)
        log_odds[run.unit[t]] += rate * (run.sun[t] - p_sun)
    return scores


@compiled
def logliks(run: Run, rates: Floats) -> Floats:
    totals = np.empty(len(rates))
    for index in range(len(rates)):
        totals[index] = score_responses(run, rates[index]).sum()
    return totals
