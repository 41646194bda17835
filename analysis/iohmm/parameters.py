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

_UNITS = 20  # the fewest parts that a bootstrap resamples
_LEAST_STRETCH = 10  # trials
_TOLERANCE = 1e-10  # the likelihood has flat ridges, and stopping early on one would make intervals too narrow


class GlmWeights(NamedTuple):
    """The weights of Eq. 1 and 2, for a one-hot history h."""

    w: Floats
    """(K, H): p(chosen | state k) = 1 / (1 + exp(-w[k] · h))."""
    P: Floats
    """(K, K), each row summing to 1."""
    u: Floats
    """(K, K, H): p(state k | state j) is the softmax over k of log P[j, k] + u[j, k] · h."""


def glm_weights(model: Model) -> GlmWeights:
    """Eq. 2 has more weights than it needs. Here P is the geometric mean over histories, and u the rest."""
    w = np.log(np.maximum(model.choice, FLOOR)) - np.log(np.maximum(1 - model.choice, FLOOR))
    logs = np.log(np.maximum(model.transition, FLOOR))
    baseline = np.exp(logs.mean(axis=0))
    return GlmWeights(w, baseline / baseline.sum(axis=1, keepdims=True), np.moveaxis(logs - logs.mean(axis=0), 0, -1))


def parameter_table(model: Model) -> pd.DataFrame:
    """A row a probability: its `table` (initial, transition, choice), `history`, `from_state` and `state`.

    `weight` is the w or u of `glm_weights`.
    """
    states, histories, weights = model.labels, history_names(model.lag), glm_weights(model)
    rows = [
        *product(["initial"], [None], [None], states),
        *product(["transition"], histories, states, states),
        *product(["choice"], histories, [None], states),
    ]
    return pd.DataFrame(rows, columns=["table", "history", "from_state", "state"]).assign(
        probability=_probabilities(model),
        weight=np.concatenate(
            [np.full(model.states, np.nan), np.moveaxis(weights.u, -1, 0).ravel(), weights.w.T.ravel()]
        ),
    )


def bootstrap(
    model: Model,
    trials: Data,
    rng: np.random.Generator,
    samples: int = 200,
    level: float = 0.95,
    progress: Progress = silent,
) -> pd.DataFrame:
    """`parameter_table`, with the percentile interval `low` to `high` of each probability.

    Whole sessions are resampled if there are 20 or more, and otherwise 20 stretches of trials, with all features
    together. Each sample is fitted from `model`, so that states keep their meaning, and under no pooled prior.
    Stretches say nothing about how sessions start, so `initial` then has no interval.
    """
    data = model.sequences(trials)
    if samples < 20 or not 0 < level < 1:
        raise RuleshiftError(f"samples is {samples} and level {level}; expected 20 or more, and between 0 and 1.")
    if len(data.first) < _UNITS * _LEAST_STRETCH:
        raise RuleshiftError(f"A bootstrap needs {_UNITS * _LEAST_STRETCH} trials; there are {len(data.first)}.")
    by_session = data.first.sum() >= _UNITS
    units = np.array_split(np.arange(len(data.first)), np.flatnonzero(data.first)[1:] if by_session else _UNITS)
    draws = []
    for picks in progress("Resampling")(list(rng.integers(len(units), size=(samples, len(units))))):
        sample = data.take(np.concatenate([units[pick] for pick in picks]))
        draws.append(_probabilities(climb(prepare([sample]), model, tolerance=_TOLERANCE)))
    bounds = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0)
    if not by_session:
        bounds[:, : model.states] = np.nan
    return parameter_table(model).assign(low=bounds[0], high=bounds[1])


def _probabilities(model: Model) -> Floats:
    return np.concatenate([model.initial, model.transition.ravel(), model.choice.T.ravel()])
