"""A fitted model, playing the task."""

import math
from functools import cache, partial
from os import PathLike
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.population import builtin_models
from ruleshift.analysis.iohmm.storage import load_models
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.agent_table import AgentSpec
from ruleshift.experiments.wcst.models import CardModel, CardModelAgent

__all__ = ["model_agent"]

# The state has a row for each feature. The row holds the probability of each hidden state, and then these three.
_HISTORY = -3  # the code of the feature's recent choices and rewards
_TRIALS = -2  # how many trials have been played
_NEXT = -1  # the probability that the feature is chosen next


class Tables(NamedTuple):
    """`IohmmPlayer`'s parameters."""

    initial: Floats
    steps: Floats
    lag: int
    coefficients: Floats
    """Those of Eq. 3. Without any, a card is picked in proportion to the product of its features' predicted odds,
    which is the model's own prediction given that the chosen features must make up a card."""

    @classmethod
    def of(cls, model: Model, coefficients: Floats | None = None) -> "Tables":
        if coefficients is None:
            coefficients = np.zeros((0, 0))
        return cls(_for_numba(model.initial), _for_numba(model.steps), model.lag, _for_numba(coefficients))


def _for_numba(table: Floats) -> Floats:
    """A copy of one fixed type and layout, since numba would compile again for each other one."""
    return np.array(table, dtype=float, order="C")


class IohmmPlayer(CardModel):
    """The IOHMM-GLM in the form of its rivals, so that the same code lets it play.

    `p.steps` has a matrix for each symbol of `sequences.encode`: 2 (history + histories if first) + chosen.
    """

    name = "iohmm"

    @staticmethod
    def start(p: Any, features: int) -> Any:
        states = len(p.initial)
        chosen_at_first = len(p.steps) // 2 + 1  # the symbol of a choice with no history
        state = np.zeros((features, states + 3))
        for row in state:
            for k in range(states):
                row[k] = p.initial[k]
            row[_NEXT] = p.steps[chosen_at_first, 0].sum()
        return state

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        total = p.coefficients[place, -1] if len(p.coefficients) else 0.0
        for dimension in range(len(card)):
            chance = min(max(state[card[dimension], _NEXT], 1e-12), 1 - 1e-12)
            if len(p.coefficients):
                total += p.coefficients[place, dimension] * math.log(chance)
            else:
                total += math.log(chance / (1 - chance))
        return total

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        """`Filter.update`, then `Filter.predict`."""
        states = len(p.initial)
        histories = len(p.steps) // 4
        joint = np.empty(states)
        for feature in range(len(state)):
            dimension = feature * len(card) // len(state)
            chosen = int(feature == card[dimension])
            history = int(state[feature, _HISTORY])
            trials = int(state[feature, _TRIALS])

            # Update the belief with this trial. The first `lag` trials only make up the history.
            if trials >= p.lag:
                first = histories if trials == p.lag else 0
                symbol = 2 * (history + first) + chosen
                total = 0.0
                for j in range(states):
                    joint[j] = 0
                    for i in range(states):
                        joint[j] += state[feature, i] * p.steps[symbol, i, j]
                    total += joint[j]
                for j in range(states):
                    state[feature, j] = joint[j] / total

            # Predict whether the feature is chosen on the next trial.
            history = (4 * history + 2 * chosen + rewarded) % histories
            first = histories if trials < p.lag else 0
            symbol = 2 * (history + first) + 1
            chance = 0.0
            for i in range(states):
                for j in range(states):
                    chance += state[feature, i] * p.steps[symbol, i, j]

            state[feature, _HISTORY] = history
            state[feature, _TRIALS] = trials + 1
            state[feature, _NEXT] = chance


def model_agent(name: str, models: str | PathLike[str] | None = None) -> AgentSpec:
    """Let a fitted IOHMM-GLM play the card-sorting task.

    ``simulate(study, name, models=models)`` does the same in one step. This lets the agent play under another name.

    Parameters
    ----------
    name : str
        A participant in `models`. Without that file, ``"human"`` or ``"monkey"``.
    models : path-like, optional
        A models.json, as `analyze` and `save_models` write it. By default, the built-in models.

    Returns
    -------
    callable
        What to pass to `simulate` as `make_agent`.
    """
    stored = builtin_models() if models is None else load_models(models)
    if name not in stored:
        raise RuleshiftError(f"{models or 'ruleshift'} has no model for {name!r}; it has {listing(list(stored))}.")
    return _agent_of(name, stored[name])


def fitted_agents(path: str | PathLike[str]) -> list[AgentSpec]:
    """For the table of agents: one for each participant in a models.json."""
    return [_agent_of(name, model) for name, model in load_models(path).items()]


def _agent_of(name: str, model: Model) -> AgentSpec:
    return AgentSpec(name, partial(_make_agent, Tables.of(model)), model=model)


def _make_agent(tables: Tables, rng: np.random.Generator) -> Agent:
    return CardModelAgent(_compiled_player(), tables, rng)


@cache
def _compiled_player() -> SimpleNamespace:
    """`IohmmPlayer`'s functions loop over all features and states, which is too slow as plain Python."""
    return SimpleNamespace(
        start=compiled(IohmmPlayer.start), value=compiled(IohmmPlayer.value), learn=compiled(IohmmPlayer.learn)
    )
