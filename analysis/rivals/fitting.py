"""Fitting a `CardModel` to card choices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numba.core.errors import NumbaError
from scipy.optimize import minimize
from scipy.special import expit, logit

from ruleshift.analysis.iohmm.model import Data
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.rivals.kernels import Choices, kernels_of
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.wcst.models import RIVALS, CardModel, Range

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
    trial_run(model)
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
        raise RuleshiftError(f"The model {model.name} gives these trials no finite likelihood.")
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


def with_rivals(own: Iterable[type[CardModel]] | type[CardModel]) -> tuple[type[CardModel], ...]:
    """The built-in rivals and a lab's `own`, each of which is tried out here, so that a fault shows at once."""
    models = tuple(dict.fromkeys([*RIVALS, *(own if isinstance(own, Iterable) else [own])]))
    names = ["iohmm", "observed", *(model.name for model in RIVALS)]
    for model in models[len(RIVALS) :]:
        trial_run(model)
        if model.name in names:
            raise RuleshiftError(f"The name {model.name!r} is taken. Give {model.__name__} another.")
        names.append(model.name)
    return models


def trial_run(model: type[CardModel]) -> str:
    """Refuse a faulty model. Returns a text that changes with what it does, for the keys of jobs."""
    if model in RIVALS:
        return model.name
    if not (isinstance(model, type) and issubclass(model, CardModel) and hasattr(model, "name")):
        raise RuleshiftError(f"{model!r} is not a subclass of CardModel with a name. Give the class itself.")
    ranges = model.parameters.values()
    sound = (isinstance(own, Range) and -np.inf < own.low < own.middle < own.high < np.inf for own in ranges)
    if len(ranges) > MAX_PARAMETERS or not all(sound):
        raise RuleshiftError(
            f"{model.name}: expected up to {MAX_PARAMETERS} parameters, each a finite Range(low, high)."
        )
    rng, p, trials = np.random.default_rng(0), model.vector(), np.arange(20)
    cards = np.ascontiguousarray(rng.permuted(np.tile(np.arange(12).reshape(3, 4).T, (len(trials), 1, 1)), axis=1))
    game = Choices(12, trials == 0, cards[trials - 1, 3], trials % 3 > 0, cards, trials % 4)
    try:
        state = model.start(p, 12)  # as plain Python first, since numba checks no index
        for rewarded in (True, False):
            model.learn(p, state, cards[0, 3], rewarded)
            model.value(p, state, cards[0, 3], 3)
        loglik = kernels_of(model).loglik(p, game)
    except (NumbaError, NotImplementedError, IndexError) as error:
        raise RuleshiftError(f"The functions of {model.name} cannot be compiled and run: {error!r}") from error
    if not np.isfinite(loglik):
        raise RuleshiftError(f"The model {model.name} gives no finite likelihood. Does `value` return NaN?")
    return f"{model.name} {model.parameters} {loglik}"


def _choices(trials: Data | Choices) -> Choices:
    if not isinstance(trials, Choices):
        trials = Choices.of(trials if isinstance(trials, Sequences) else Sequences.of(trials))
    if not trials.scored:
        raise RuleshiftError("A model of card choice needs choices with their card<n>_<dimension> columns.")
    return trials
