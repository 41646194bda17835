"""Models of card choice that rival the IOHMM-GLM. They play as plain Python, and the analysis compiles them to fit."""

import math
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np

from ruleshift.experiments.agent import Agent, Range, figures
from ruleshift.experiments.agent_table import AgentSpec, parameter_values
from ruleshift.stimuli.cards import FEATURES, Card
from ruleshift.stimuli.scene import Scene


class CardModel:
    """A way of choosing cards. A subclass gives a name, its parameters and three functions that numba can compile.

    In each function, `p` is an array of the parameters in order, and a `card` is an array of its features' indices.
    Features are numbered dimension by dimension.

    Attributes
    ----------
    name : str
        The model's name in tables, and as an agent.
    parameters : dict of str to Range
        The values that each parameter may take, in the order of `p`.
    """

    name: ClassVar[str]
    parameters: ClassVar[Mapping[str, Range]] = {}

    @staticmethod
    def start(p: Any, features: int) -> Any:
        """Make the state at the start of a session. By default it is an equal share for each feature.

        Parameters
        ----------
        p : ndarray of float, shape (parameters,)
            The parameters' values.
        features : int
            The number of features in the deck.

        Returns
        -------
        ndarray of float
            Whatever the model has to remember between trials.
        """
        return np.full(features, 1 / features)

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        """Rate one card. Each card is chosen in proportion to exp(value).

        Parameters
        ----------
        p : ndarray of float, shape (parameters,)
            The parameters' values.
        state : ndarray of float
            As `start` made it and `learn` changed it.
        card : ndarray of int, shape (dimensions,)
            The indices of the card's features.
        place : int
            Where the card lies, from 0.

        Returns
        -------
        float
            The logarithm of the card's chance, up to a constant.
        """
        raise NotImplementedError

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        """Change the state in place after a choice. A trial without a choice changes nothing.

        Parameters
        ----------
        p : ndarray of float, shape (parameters,)
            The parameters' values.
        state : ndarray of float
            The state before the feedback.
        card : ndarray of int, shape (dimensions,)
            The indices of the chosen card's features.
        rewarded : bool
            Whether the choice was correct.
        """
        raise NotImplementedError

    @classmethod
    def vector(cls, **given: float) -> Any:
        """Make `p` from parameters by name.

        Parameters
        ----------
        **given : float
            The values. A parameter that is not given is in the middle of its usual range.

        Returns
        -------
        ndarray of float, shape (parameters,)
            The values, in the order of `parameters`.
        """
        return np.array(list(parameter_values(cls.name, cls.parameters, given).values()), dtype=float)

    @classmethod
    def agent(cls, **given: float) -> AgentSpec:
        """Let the model play the task.

        Parameters
        ----------
        **given : float
            The values. A parameter that is not given is in the middle of its usual range.

        Returns
        -------
        callable
            What to pass to `simulate` as `make_agent`.
        """
        return AgentSpec(cls.name, partial(_make_agent, cls), cls.parameters, model=cls).with_values(given)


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
        lapse = p[0]
        held = 0.0
        for feature in card:
            held += state[feature]
        return math.log((1 - lapse) * held + lapse * len(card) / len(state) + 1e-300)

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        lapse, win_shift, lose_stay = p[0], p[1], p[2]
        by_lapse = lapse * len(card) / len(state) + 1e-12
        for feature in card:
            state[feature] *= (1 - lapse + by_lapse) / by_lapse
        leave = win_shift if rewarded else 1 - lose_stay
        total = state.sum()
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
        beta = p[2]
        worth = 0.0
        for feature in card:
            worth += state[feature]
        return beta * worth

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        rate, decay = p[0], p[1]
        error = 1.0 if rewarded else 0.0
        for feature in card:
            error -= state[feature]
        for feature in range(len(state)):
            dimension = feature * len(card) // len(state)
            chosen = feature == card[dimension]
            state[feature] += rate * error if chosen else -decay * state[feature]


class BayesianObserver(CardModel):
    """Knows that one feature is the rule, and believes that it moves to another with probability `switch_rate`.

    Choice is a softmax of each card's probability of being correct, divided by `noise`.
    """

    name = "bayes"
    parameters: ClassVar = {"switch_rate": Range(1e-6, 0.9, (0.03, 0.4)), "noise": Range(0, 10, (0.05, 0.3))}

    @staticmethod
    def value(p: Any, state: Any, card: Any, place: int) -> float:
        noise = p[1]
        correct = 0.0
        for feature in card:
            correct += state[feature]
        return correct / max(noise, 1e-9)

    @staticmethod
    def learn(p: Any, state: Any, card: Any, rewarded: bool) -> None:
        switch_rate = p[0]
        for feature in range(len(state)):
            dimension = feature * len(card) // len(state)
            chosen = feature == card[dimension]
            likelihood = 1.0 if chosen == rewarded else 0.0  # of the feedback, if this feature is the rule
            state[feature] *= likelihood
        total = state.sum()
        for feature in range(len(state)):
            belief = state[feature] / total
            state[feature] = (1 - switch_rate) * belief + switch_rate * (1 - belief) / (len(state) - 1)


RIVALS: tuple[type[CardModel], ...] = (LapsingWsls, FeatureRl, BayesianObserver)
IDEAL = {"switch_rate": 0.1, "noise": 0.0}  # about one switch a block, for an observer who learns this fast


class CardModelAgent(Agent):
    """Plays a model's three functions in the real trial loop."""

    tasks = ("wcst",)

    def __init__(self, model: Any, p: Any, rng: np.random.Generator) -> None:
        super().__init__(rng)
        self._model = model
        self._p = p

    def begin(self, part: str) -> None:
        self._state = self._model.start(self._p, len(FEATURES))

    def decide(self, scene: Scene) -> int:
        cards = np.array([list(map(FEATURES.index, card)) for card in figures(scene, Card)])
        values = [self._model.value(self._p, self._state, card, place) for place, card in enumerate(cards)]
        # The largest value, once Gumbel noise is added to each, is a draw from their softmax.
        choice = int(np.argmax(values + self.rng.gumbel(size=len(cards))))
        self._card = cards[choice]
        return choice

    def see(self, scene: Scene) -> None:
        if scene.name in ("correct", "incorrect"):
            self._model.learn(self._p, self._state, self._card, scene.name == "correct")


def _make_agent(model: type[CardModel], rng: np.random.Generator, /, **values: float) -> Agent:
    return CardModelAgent(model, model.vector(**values), rng)
