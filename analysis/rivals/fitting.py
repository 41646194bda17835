"""Fitting a `CardModel`, and the IOHMM-GLM that it is compared with, to one participant's card choices."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numba.core.errors import NumbaError
from scipy.special import expit, logit

from ruleshift.analysis.iohmm.model import Data
from ruleshift.analysis.iohmm.objects import ObjectChoice, fit_object_choice
from ruleshift.analysis.iohmm.population import attentive, fit_pool
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.rivals.kernels import Choices, kernels_of
from ruleshift.core.arguments import as_list
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Range
from ruleshift.experiments.agent_table import AgentSpec
from ruleshift.experiments.wcst.models import RIVALS, CardModel

PRIOR_SD = 5.0  # Of each parameter's logit within its range. The prior only keeps estimates off the limits.
MAX_PARAMETERS = 30
_STARTS_A_PARAMETER = 4  # Random points to try. The fit climbs from the best of them.
_STEP = 1e-6  # In logits, for the numerical gradient.
_IMPOSSIBLE = 1e6  # The cost of parameters under which the likelihood is not finite.


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """A card model with the parameters that fit one participant. `fit_model` returns it.

    Parameters
    ----------
    model : subclass of CardModel
        The model that was fitted.
    p : numpy.ndarray, shape (parameters,)
        The fitted values, in the order of the model's `parameters`.
    """

    model: type[CardModel]
    p: Floats

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value:.3g}" for name, value in self.parameters.items())
        return f"<Fitted {self.model.name}: {values or 'no parameters'}>"

    @property
    def parameters(self) -> dict[str, float]:
        """The fitted values, by name."""
        return dict(zip(self.model.parameters, self.p.tolist(), strict=True))

    @property
    def agent(self) -> AgentSpec:
        """The fit as a player, for ``simulate(make_agent=...)``."""
        return self.model.agent(**self.parameters)

    def score(self, trials: Data | Choices) -> float:
        """Compute how well the fit predicts one participant's card choices.

        Parameters
        ----------
        trials : pandas.DataFrame
            One participant's card-sorting trials, with their ``card<n>_<dimension>`` columns.

        Returns
        -------
        float
            The mean log-likelihood of the chosen card, in nats a trial. Each session's first trial is not scored.
        """
        choices = _as_choices(trials)
        return kernels_of(self.model).loglik(self.p, choices) / choices.scored


def fit_model(model: type[CardModel], trials: Data | Choices) -> Fitted:
    """Fit a card model to one participant's card choices.

    The fit maximises the likelihood, under a Normal(0, 5) prior on the logit of each parameter within its range.
    The model learns from each session's first trial, and is not scored on it.

    Parameters
    ----------
    model : subclass of CardModel
        The class itself, such as `FeatureRl`.
    trials : pandas.DataFrame
        One participant's card-sorting trials, with their ``card<n>_<dimension>`` columns.

    Returns
    -------
    Fitted
        The model with its fitted parameters.
    """
    from scipy.optimize import minimize  # It takes a while to load, and `power` and --no-fit do without it.

    trial_run(model)
    choices = _as_choices(trials)
    if not model.parameters:
        return Fitted(model, np.zeros(0))

    cost = _Cost(model, choices)
    rng = np.random.default_rng(0)
    random_starts = [draw(model, rng) for _ in range(_STARTS_A_PARAMETER * len(model.parameters))]
    starts = [to_logits(model, p) for p in [model.vector(), *random_starts]]
    best_start = min(starts, key=cost)
    found = minimize(cost.with_gradient, best_start, jac=True, method="L-BFGS-B", options={"ftol": 1e-8, "gtol": 1e-5})
    if found.fun >= _IMPOSSIBLE:
        raise RuleshiftError(f"The model {model.name} gives these trials no finite likelihood.")
    return Fitted(model, cost.parameters(found.x))


def fit_iohmm(data: Sequences, states: int = 4) -> ObjectChoice:
    """The IOHMM-GLM's model of card choices. As a rival is, it is fitted to these trials and to nothing else."""
    feature_model = fit_pool([attentive(data)], states)
    return fit_object_choice(feature_model, data)


class _Cost:
    """Minus the log posterior, in nats a trial, as a function of the parameters' logits."""

    def __init__(self, model: type[CardModel], choices: Choices) -> None:
        self._loglik = kernels_of(model).loglik
        self._choices = choices
        self._scored = choices.scored
        self._low, self._high = limits(model)

    def parameters(self, logits: Floats) -> Floats:
        return self._low + (self._high - self._low) * expit(logits)

    def __call__(self, logits: Floats) -> float:
        penalty = float(logits @ logits) / (2 * PRIOR_SD**2)
        log_posterior = self._loglik(self.parameters(logits), self._choices) - penalty
        return -log_posterior / self._scored if np.isfinite(log_posterior) else _IMPOSSIBLE

    def with_gradient(self, logits: Floats) -> tuple[float, Floats]:
        here = self(logits)
        changes = [self(logits + step) - here for step in _STEP * np.eye(len(logits))]
        return here, np.array(changes) / _STEP


def limits(model: type[CardModel]) -> Floats:
    """(2, parameters): the lowest values, and the highest."""
    pairs = [(allowed.low, allowed.high) for allowed in model.parameters.values()]
    return np.array(pairs, dtype=float).reshape(-1, 2).T


def to_logits(model: type[CardModel], p: Floats) -> Floats:
    """The logit of each parameter's place within its range."""
    low, high = limits(model)
    return logit((p - low) / (high - low))


def draw(model: type[CardModel], rng: np.random.Generator) -> Floats:
    """Random parameters from their usual ranges."""
    values = []
    for allowed in model.parameters.values():
        low, high = allowed.usual or (allowed.low, allowed.high)
        values.append(rng.uniform(low, high))
    return np.array(values)


def with_rivals(added: Iterable[type[CardModel]] | type[CardModel]) -> tuple[type[CardModel], ...]:
    """The built-in rivals, and then those that a lab has `added`. Each is tried out, so that a fault shows at once."""
    models = tuple(dict.fromkeys([*RIVALS, *as_list(added)]))
    taken_names = ["iohmm", "observed"]
    for model in models:
        trial_run(model)
        if model.name in taken_names:
            raise RuleshiftError(f"The name {model.name!r} is taken. Give {model.__name__} another.")
        taken_names.append(model.name)
    return models


def trial_run(model: type[CardModel]) -> str:
    """Refuse a faulty model. Returns a text that changes with what the model does, for the keys of jobs."""
    if model in RIVALS:
        return model.name
    _check_declaration(model)
    p = model.vector()
    game = _made_up_game()
    card = game.cards[0, 3]
    try:
        # The functions run as plain Python first, since numba checks no index.
        state = model.start(p, game.features)
        for rewarded in (True, False):
            model.learn(p, state, card, rewarded)
            model.value(p, state, card, 3)
        loglik = kernels_of(model).loglik(p, game)
    except (NumbaError, NotImplementedError, IndexError) as error:
        raise RuleshiftError(f"The functions of {model.name} cannot be compiled and run: {error!r}") from error
    if not np.isfinite(loglik):
        raise RuleshiftError(f"The model {model.name} gives no finite likelihood. Does `value` return NaN?")
    return f"{model.name} {model.parameters} {loglik}"


def _check_declaration(model: type[CardModel]) -> None:
    if not (isinstance(model, type) and issubclass(model, CardModel) and hasattr(model, "name")):
        raise RuleshiftError(f"{model!r} is not a subclass of CardModel with a name. Give the class itself.")
    ranges = model.parameters.values()
    if len(ranges) > MAX_PARAMETERS or not all(map(_is_finite_range, ranges)):
        raise RuleshiftError(
            f"{model.name}: expected up to {MAX_PARAMETERS} parameters, each a finite Range(low, high)."
        )


def _is_finite_range(allowed: object) -> bool:
    return isinstance(allowed, Range) and -np.inf < allowed.low < allowed.middle < allowed.high < np.inf


def _made_up_game() -> Choices:
    """A session of 20 trials with four cards of three dimensions, always the same."""
    trials = np.arange(20)
    deck = np.arange(12).reshape(3, 4).T
    cards = np.random.default_rng(0).permuted(np.tile(deck, (len(trials), 1, 1)), axis=1)
    cards = np.ascontiguousarray(cards)
    return Choices(
        features=deck.size,
        first=trials == 0,
        before=cards[trials - 1, 3],
        rewarded=trials % 3 > 0,
        cards=cards,
        choice=trials % 4,
    )


def _as_choices(trials: Data | Choices) -> Choices:
    if not isinstance(trials, Choices | Sequences):
        trials = Sequences.of(trials)
    choices = Choices.of(trials) if isinstance(trials, Sequences) else trials
    if not choices.scored:
        raise RuleshiftError("A model of card choice needs choices with their card<n>_<dimension> columns.")
    return choices
