"""Fitting a `CardModel` to card choices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numba.core.errors import NumbaError
from scipy.optimize import minimize
from scipy.special import expit, logit

from ruleshift.analysis.iohmm.model import Data
from ruleshift.analysis.iohmm.sequences import Floats, Sequences
from ruleshift.analysis.rivals.kernels import Choices, kernels_of
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.wcst.models import RIVALS, CardModel, Range
from ruleshift.participants.errors import RuleshiftError

PRIOR_SD = 5.0  # of each parameter's logit within its range; it only keeps estimates off the limits
MAX_PARAMETERS = 30
_STARTS = 4  # a parameter; the best is climbed from
_STEP = 1e-6


@dataclass(frozen=True, eq=False)
class Fitted:
    model: type[CardModel]
    p: Floats

    @property
    def parameters(self) -> dict[str, float]:
        return dict(zip(self.model.parameters, self.p.tolist(), strict=True))

    @property
    def agent(self) -> Callable[[np.random.Generator], Agent]:
        """For `simulate(make_agent=...)`."""
        return self.model.agent(**self.parameters)

    def score(self, trials: Data | Choices) -> float:
        """The log-likelihood of one participant's card choices, in nats a trial."""
        data = _choices(trials)
        return kernels_of(self.model).loglik(self.p, data) / data.scored


def fit_model(model: type[CardModel], trials: Data | Choices) -> Fitted:
    """Maximise the likelihood of one participant's card choices. Each session's first trial is history only."""
    data, loglik, (low, high) = _choices(trials), kernels_of(model).loglik, limits(model)

    def cost(logits: Floats) -> float:
        height = loglik(low + (high - low) * expit(logits), data) - float(logits @ logits) / (2 * PRIOR_SD**2)
        return -height / data.scored if np.isfinite(height) else 1e6

    def with_slope(logits: Floats) -> tuple[float, Floats]:
        here = cost(logits)
        return here, np.array([cost(logits + step) - here for step in _STEP * np.eye(len(logits))]) / _STEP

    if not model.parameters:
        return Fitted(model, low)
    rng = np.random.default_rng(0)
    starts = [model.vector(), *(draw(model, rng) for _ in range(_STARTS * len(low)))]
    best = min((to_logits(model, start) for start in starts), key=cost)
    found = minimize(with_slope, best, jac=True, method="L-BFGS-B", options={"ftol": 1e-8, "gtol": 1e-5})
    if found.fun >= 1e6:
        raise RuleshiftError(f"The model {model.name} gives no finite likelihood. Does `value` return NaN?")
    return Fitted(model, low + (high - low) * expit(found.x))


def limits(model: type[CardModel]) -> Floats:
    """(2, parameters)"""
    return np.array([own[:2] for own in model.parameters.values()], dtype=float).reshape(-1, 2).T


def to_logits(model: type[CardModel], p: Floats) -> Floats:
    low, high = limits(model)
    return logit((p - low) / (high - low))


def draw(model: type[CardModel], rng: np.random.Generator) -> Floats:
    """Parameters from their usual ranges."""
    return np.array([rng.uniform(*(own.usual or own[:2])) for own in model.parameters.values()])


def with_rivals(own: Iterable[type[CardModel]]) -> tuple[type[CardModel], ...]:
    """The built-in rivals and a lab's `own`, each of which is tried out here, so that a fault shows at once."""
    models = tuple(dict.fromkeys([*RIVALS, *own]))
    for model in models[len(RIVALS) :]:
        if not (isinstance(model, type) and issubclass(model, CardModel) and hasattr(model, "name")):
            raise RuleshiftError(f"{model!r} is not a subclass of CardModel with a name. Give the class itself.")
        if [*(other.name for other in models if hasattr(other, "name")), "iohmm", "observed"].count(model.name) > 1:
            raise RuleshiftError(f"The name {model.name!r} is taken. Give {model.__name__} another.")
        ranges = model.parameters.values()
        if len(ranges) > MAX_PARAMETERS or not all(isinstance(r, Range) and r.low < r.middle < r.high for r in ranges):
            raise RuleshiftError(f"{model.name}: expected up to {MAX_PARAMETERS} parameters, each a Range(low, high).")
        cards, first = np.arange(12).reshape(3, 4).T[None].copy(), np.ones(1, bool)
        try:
            kernels_of(model).loglik(
                model.vector(), Choices(12, first, cards[:, 0].copy(), first, cards, np.zeros(1, int))
            )
            state = model.start(model.vector(), 12)  # as plain Python too, since numba checks no index
            model.learn(model.vector(), state, cards[0, 3], True)
            model.value(model.vector(), state, cards[0, 3], 3)
        except (NumbaError, NotImplementedError, IndexError) as error:
            raise RuleshiftError(f"The functions of {model.name} cannot be compiled and run: {error!r}") from error
    return models


def _choices(trials: Data | Choices) -> Choices:
    if not isinstance(trials, Choices):
        trials = Choices.of(trials if isinstance(trials, Sequences) else Sequences.of(trials))
    if not trials.scored:
        raise RuleshiftError("A model of card choice needs choices with their card<n>_<dimension> columns.")
    return trials
