"""A model's parameters as a table, as the paper's GLM weights, and with confidence intervals."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.fitting import climb, prepare
from ruleshift.analysis.iohmm.kernels import FLOOR
from ruleshift.analysis.iohmm.model import Data, Model
from ruleshift.analysis.iohmm.sequences import history_names
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent

_FEWEST_PARTS = 20  # A bootstrap resamples at least this many sessions or stretches.
_SHORTEST_STRETCH = 10  # In trials.
_TOLERANCE = 1e-10  # The likelihood has flat ridges, and stopping early on one would make intervals too narrow.


class GlmWeights(NamedTuple):
    """The weights of Eq. 1 and 2, as `glm_weights` describes them."""

    w: Floats
    P: Floats
    u: Floats

    def __repr__(self) -> str:
        return f"<GlmWeights: w {self.w.shape}, P {self.P.shape}, u {self.u.shape}>"


def glm_weights(model: Model) -> GlmWeights:
    """Express a model's tables as the weights of Goudar et al., Eq. 1 and 2, for a one-hot history h.

    Eq. 2 has more weights than it needs. Here P is the geometric mean of the transitions over histories, and u is
    the rest. The result is a named tuple.

    Parameters
    ----------
    model : Model
        A model with K states and H histories.

    Returns
    -------
    w : numpy.ndarray, shape (K, H)
        In log odds: p(chosen | state k) = 1 / (1 + exp(-w[k] · h)).
    P : numpy.ndarray, shape (K, K)
        The baseline transition probabilities. Each row sums to 1.
    u : numpy.ndarray, shape (K, K, H)
        In nats: p(state k | state j) is the softmax over k of log P[j, k] + u[j, k] · h.
    """
    log_odds = _safe_log(model.choice) - _safe_log(1 - model.choice)
    log_transition = _safe_log(model.transition)
    log_baseline = log_transition.mean(axis=0)
    baseline = np.exp(log_baseline)
    baseline /= baseline.sum(axis=1, keepdims=True)
    by_history = np.moveaxis(log_transition - log_baseline, 0, -1)
    return GlmWeights(w=log_odds, P=baseline, u=by_history)


def parameter_table(model: Model) -> pd.DataFrame:
    """List a model's parameters, with a row for each probability.

    Parameters
    ----------
    model : Model
        The model.

    Returns
    -------
    pandas.DataFrame
        With these columns:

        - `table`: "initial", "transition" or "choice".
        - `history`: such as "C+", or at lag 2 "C+ NC-", with the latest trial first. Empty for "initial".
        - `from_state`: the state on the trial before. Only a transition has one.
        - `state`: the state on this trial.
        - `probability`: from 0 to 1.
        - `weight`: the w or u of `glm_weights`. Empty for "initial".
    """
    states = model.labels
    histories = history_names(model.lag)
    rows = [
        *product(["initial"], [None], [None], states),
        *product(["transition"], histories, states, states),
        *product(["choice"], histories, [None], states),
    ]
    weights = glm_weights(model)
    no_initial_weights = np.full(model.states, np.nan)
    transition_weights = np.moveaxis(weights.u, -1, 0).ravel()
    choice_weights = weights.w.T.ravel()
    return pd.DataFrame(rows, columns=["table", "history", "from_state", "state"]).assign(
        probability=_probabilities(model),
        weight=np.concatenate([no_initial_weights, transition_weights, choice_weights]),
    )


def bootstrap(
    model: Model,
    trials: Data,
    rng: np.random.Generator,
    samples: int = 200,
    level: float = 0.95,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Estimate a confidence interval for each of a model's probabilities.

    Whole sessions are resampled if there are 20 or more, and otherwise 20 stretches of trials, with all features
    together. Each sample is fitted from `model`, so that states keep their meaning, and under no pooled prior.

    Parameters
    ----------
    model : Model
        The fit to `trials`.
    trials : pandas.DataFrame or Sequences
        One participant's card-sorting trials, of which at least 200 are modelled.
    rng : numpy.random.Generator
        The source of the resampling.
    samples : int
        The number of samples to fit, at least 20.
    level : float
        The intervals' coverage, between 0 and 1.
    progress : callable
        Shows how far the work has come. By default nothing is shown.

    Returns
    -------
    pandas.DataFrame
        The columns of `parameter_table`, and `low` and `high`: the ends of each probability's percentile interval.
        Stretches say nothing about how sessions start, so with fewer than 20 sessions "initial" has no interval.
    """
    data = model.sequences(trials)
    trial_count = len(data.first)
    fewest_trials = _FEWEST_PARTS * _SHORTEST_STRETCH
    if samples < 20 or not 0 < level < 1:
        raise RuleshiftError(f"samples is {samples} and level {level}; expected 20 or more, and between 0 and 1.")
    if trial_count < fewest_trials:
        raise RuleshiftError(f"A bootstrap needs {fewest_trials} trials; there are {trial_count}.")

    session_starts = np.flatnonzero(data.first)
    by_session = len(session_starts) >= _FEWEST_PARTS
    rows = np.arange(trial_count)
    parts = np.split(rows, session_starts[1:]) if by_session else np.array_split(rows, _FEWEST_PARTS)
    picks_of_samples = rng.integers(len(parts), size=(samples, len(parts)))

    estimates = []
    for picks in progress("Resampling")(list(picks_of_samples)):
        sample = data.take(np.concatenate([parts[pick] for pick in picks]))
        refitted = climb(prepare([sample]), model, tolerance=_TOLERANCE)
        estimates.append(_probabilities(refitted))
    bounds = np.quantile(estimates, [(1 - level) / 2, (1 + level) / 2], axis=0)
    if not by_session:
        bounds[:, : model.states] = np.nan
    return parameter_table(model).assign(low=bounds[0], high=bounds[1])


def _safe_log(probabilities: Floats) -> Floats:
    return np.log(np.maximum(probabilities, FLOOR))


def _probabilities(model: Model) -> Floats:
    """In the order of the rows of `parameter_table`."""
    return np.concatenate([model.initial, model.transition.ravel(), model.choice.T.ravel()])
