"""A fitted model, playing the task."""

import math
from collections.abc import Callable
from functools import partial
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
from ruleshift.experiments.wcst.models import CardModel, CardModelAgent

_HISTORY, _TRIALS, _NEXT = -3, -2, -1  # a feature's row of the state has its belief, then these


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
        tables = model.initial, model.steps, np.zeros((0, 0)) if coefficients is None else coefficients
        initial, steps, coefficients = (np.array(table, dtype=float, order="C") for table in tables)
        return cls(initial, steps, model.lag, coefficients)


class IohmmPlayer(CardModel):
    """The IOHMM-GLM in the form of its rivals, so that the same code lets it play."""

    name = "iohmm"

    @staticmethod
    def start(p: Any, features: int) -> Any:
        state = np.zeros((features, len(p.initial) + 3))
        for row in state:
            for k in range(len(p.initial)):
                row[k] = p.initial[k]
            row[_NEXT] = p.steps[len(p.steps) // 2 + 1, 0].sum()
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
        size, histories, joint = len(p.initial), len(p.steps) // 4, np.empty(len(p.initial))
        for feature in range(len(state)):
            chosen = int(feature == card[feature * len(card) // len(state)])
            history, trials = int(state[feature, _HISTORY]), int(state[feature, _TRIALS])
            if trials >= p.lag:
                symbol, total = 2 * (history + histories * (trials == p.lag)) + chosen, 0.0
                for j in range(size):
                    joint[j] = 0
                    for i in range(size):
                        joint[j] += state[feature, i] * p.steps[symbol, i, j]
                    total += joint[j]
                for j in range(size):
                    state[feature, j] = joint[j] / total
            history = (4 * history + 2 * chosen + rewarded) % histories
            symbol, chance = 2 * (history + histories * (trials < p.lag)) + 1, 0.0
            for i in range(size):
                for j in range(size):
                    chance += state[feature, i] * p.steps[symbol, i, j]
            state[feature, _HISTORY], state[feature, _TRIALS], state[feature, _NEXT] = history, trials + 1, chance


def stored_model(name: str, models: str | PathLike[str] | None = None) -> Model:
    stored = builtin_models() if models is None else load_models(models)
    if name not in stored:
        raise RuleshiftError(f"{models or 'ruleshift'} has no model for {name!r}; it has {listing(list(stored))}.")
    return stored[name]


def model_agent(name: str, models: str | PathLike[str] | None = None) -> Callable[[np.random.Generator], Agent]:
    """For `simulate(make_agent=...)`: a participant's model in a models.json, or the built-in human or monkey."""
    player = SimpleNamespace(**{step: compiled(getattr(IohmmPlayer, step)) for step in ("start", "value", "learn")})
    return partial(CardModelAgent, player, Tables.of(stored_model(name, models)))
