"""Models of card choice that rival the IOHMM-GLM. They play as plain Python, and the analysis compiles them to fit."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent, figures
from ruleshift.stimuli.cards import FEATURES, Card
from ruleshift.stimuli.scene import Scene


class Range(NamedTuple):
    """A parameter lies between `low` and `high`. Recovery draws it from `usual`, which is by default all of that."""

    low: float
    high: float
    usual: tuple[float, float] | None = None

    @property
    def middle(self) -> float:
        return sum(self.usual or self[:2]) / 2


class CardModel:
    """A way of choosing cards. A subclass gives a name, its parameters and three functions that numba can compile.

    In each, `p` is an array of the parameters in order, and a `card` is an array of its features' indices.
    """

    name: ClassVar[str]
    parameters: ClassVar[Mapping[str, Range]] = {}

    @staticmethod
    def start(p: Any, features: int) -> Any:
        """The state at the start of a session, as an array."""
        return np.full(features, 1 / features)

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        """The card at each `place` is chosen in proportion to exp(value)."""
        raise NotImplementedError

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        """Change `state` in place, after choosing `card`. A trial without a choice changes nothing."""
        raise NotImplementedError

    @classmethod
    def vector(cls, **given: float) -> Any:
        """`p`, from parameters by name. One that is not given is in the middle of its usual range."""
        for name, value in given.items():
            if name not in cls.parameters:
                raise RuleshiftError(f"{cls.name} has no parameter {name!r}; it has {', '.join(cls.parameters)}.")
            if not (limits := cls.parameters[name]).low <= value <= limits.high:
                raise RuleshiftError(f"{name} of {cls.name} is {value:g}; expected {limits.low:g} to {limits.high:g}.")
        return np.array([given.get(name, limits.middle) for name, limits in cls.parameters.items()], dtype=float)

    @classmethod
    def agent(cls, **given: float) -> Callable[[np.random.Generator], Agent]:
        """For `simulate(make_agent=...)`."""
        return partial(CardModelAgent, cls, cls.vector(**given))


class LapsingWsls(CardModel):
    """Win-stay lose-shift, with three lapses: a random card, a shift after a win, and a stay after a loss.

    The player holds one feature. Which one is hidden from us, so the state is its probability given the choices.
    """

    name = "wsls-lapse"
    parameters: ClassVar = {
        "lapse": Range(0, 1, (0.02, 0.3)),
        "win_shift": Range(0, 1, (0.01, 0.2)),
        "lose_stay": Range(0, 1, (0.05, 0.5)),
    }

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        held = 0.0
        for feature in card:
            held += state[feature]
        return math.log((1 - p[0]) * held + p[0] * len(card) / len(state) + 1e-300)

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        by_lapse = p[0] * len(card) / len(state) + 1e-12
        for feature in card:
            state[feature] *= (1 - p[0] + by_lapse) / by_lapse
        leave, total = p[1] if rewarded else 1 - p[2], state.sum()
        for feature in range(len(state)):
            held = state[feature] / total
            state[feature] = (1 - leave) * held + leave * (1 - held) / (len(state) - 1)


class FeatureRl(CardModel):
    """Feature reinforcement learning with decay (Niv et al. 2015).

    A card's worth V is the sum of its features' weights, and choice is a softmax of `beta` V. The chosen features
    gain `rate` (reward - V), and the others lose the share `decay`.
    """

    name = "feature-rl"
    parameters: ClassVar = {
        "rate": Range(0, 0.66, (0.1, 0.5)),  # three features share the error, so a higher rate would diverge
        "decay": Range(0, 1, (0.2, 0.9)),
        "beta": Range(0, 100, (3, 12)),
    }

    @staticmethod
    def start(p: Any, features: int) -> Any:
        return np.zeros(features)

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        worth = 0.0
        for feature in card:
            worth += state[feature]
        return p[2] * worth

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        error = 1.0 * rewarded
        for feature in card:
            error -= state[feature]
        for feature in range(len(state)):
            chosen = feature == card[feature * len(card) // len(state)]
            state[feature] += p[0] * error if chosen else -p[1] * state[feature]


class BayesianObserver(CardModel):
    """Knows that one feature is the rule, and believes that it moves to another with probability `switch_rate`.

    Choice is a softmax of each card's probability of being correct, divided by `noise`.
    """

    name = "bayes"
    parameters: ClassVar = {"switch_rate": Range(1e-6, 0.9, (0.03, 0.4)), "noise": Range(0, 10, (0.05, 0.3))}

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        correct = 0.0
        for feature in card:
            correct += state[feature]
        return correct / max(p[1], 1e-9)

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        for feature in range(len(state)):
            state[feature] *= (feature == card[feature * len(card) // len(state)]) == rewarded
        total = state.sum()
        for feature in range(len(state)):
            belief = state[feature] / total
            state[feature] = (1 - p[0]) * belief + p[0] * (1 - belief) / (len(state) - 1)


RIVALS: tuple[type[CardModel], ...] = (LapsingWsls, FeatureRl, BayesianObserver)
IDEAL = {"switch_rate": 0.1, "noise": 0.0}  # about one switch a block, for an observer who learns this fast


class CardModelAgent(Agent):
    tasks = ("wcst",)

    def __init__(self, model: Any, p: Any, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._model, self._p = model, p

    def begin(self, part: str) -> None:
        self._state = self._model.start(self._p, len(FEATURES))

    def decide(self, scene: Scene) -> int:
        cards = np.array([[FEATURES.index(feature) for feature in card] for card in figures(scene, Card)])
        values = [self._model.value(self._p, self._state, card, place) for place, card in enumerate(cards)]
        choice = int(np.argmax(values + self.rng.gumbel(size=len(cards))))
        self._card = cards[choice]
        return choice

    def see(self, scene: Scene) -> None:
        if scene.name in ("correct", "incorrect"):
            self._model.learn(self._p, self._state, self._card, scene.name == "correct")
