"""From features to cards (Goudar et al., Eq. 3).

With p[i, j] the probability of the feature that card j has in dimension i,

    p(card j) = softmax over j of  Σ_i weights[i, j] log p[i, j] + biases[j]
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.iohmm.kernels import FLOOR
from ruleshift.analysis.iohmm.model import Data, Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.arrays import Floats, Ints
from ruleshift.core.errors import RuleshiftError

Given = Literal["history", "states"]
_RIDGE = 1e-2  # Viterbi states can predict every choice, and the biases are free up to a constant


class Layouts(NamedTuple):
    """The N trials that have a choice and all their cards."""

    rows: Ints
    """(N,): their places among the modelled trials."""
    cards: Ints
    """(N, cards, dimensions): indices of features."""
    choice: Ints
    """(N,), from 0."""

    @classmethod
    def of(cls, data: Sequences) -> "Layouts":
        cards, choice = data.layout
        rows = np.flatnonzero(choice >= 0)
        return cls(rows, cards[rows], choice[rows])

    def inputs(self, model: Model, data: Sequences, given: Given) -> Floats:
        """(N, cards, dimensions + 1): the log probabilities of each card's features, and a 1."""
        if given not in ("history", "states"):
            raise RuleshiftError(f"given is {given!r}; expected history or states.")
        chances = model.predictions(data) if given == "history" else model.choice[model.path(data), data.history]
        inputs = np.ones((*self.cards.shape[:2], self.cards.shape[2] + 1))
        inputs[..., :-1] = np.log(np.maximum(chances, FLOOR))[self.rows[:, None, None], self.cards]
        return inputs


@dataclass(frozen=True, eq=False)
class ObjectChoice:
    """Card probabilities, from a feature model's one-step-ahead predictions or from its Viterbi states.

    The states have seen the trial itself and later ones, so that form describes choices and does not predict them.
    """

    model: Model
    given: Given
    coefficients: Floats
    """(cards, dimensions + 1)"""

    @property
    def weights(self) -> Floats:
        """(dimensions, cards)"""
        return self.coefficients[:, :-1].T

    @property
    def biases(self) -> Floats:
        return self.coefficients[:, -1]

    def predict(self, trials: Data) -> pd.DataFrame:
        """For each trial with a choice, the probability of each card, and of the `chosen` one."""
        data = self.model.sequences(trials)
        layouts = _required_layouts(data)
        chances = np.exp(log_probabilities(layouts.inputs(self.model, data, self.given), self.coefficients))
        table = pd.DataFrame(chances, data.index[layouts.rows], [f"card{n + 1}" for n in range(chances.shape[1])])
        return table.assign(chosen=chances[np.arange(len(chances)), layouts.choice])


def fit_object_choice(model: Model, trials: Data, given: Given = "history") -> ObjectChoice:
    """Fit Eq. 3 to one participant's card choices, on top of their feature `model`."""
    data = model.sequences(trials)
    layouts = _required_layouts(data)
    return ObjectChoice(model, given, fit_coefficients(layouts.inputs(model, data, given), layouts.choice))


def fit_coefficients(inputs: Floats, choice: Ints, start: Floats | None = None) -> Floats:
    """Newton's method, halving a step that loses ground. The problem is convex, so `start` only saves time."""
    coefficients = np.zeros(inputs.shape[1:]) if start is None else start
    height, slope, curvature = _derivatives(inputs, choice, coefficients)
    step = np.linalg.solve(curvature, slope)
    while step @ slope > 1e-4:
        moved = coefficients + step.reshape(coefficients.shape)
        if (there := _derivatives(inputs, choice, moved))[0] >= height:
            coefficients, (height, slope, curvature) = moved, there
            step = np.linalg.solve(curvature, slope)
        else:
            step /= 2
    return coefficients


def mean_loglik(inputs: Floats, choice: Ints, coefficients: Floats) -> float:
    """In nats a trial."""
    return float(log_probabilities(inputs, coefficients)[np.arange(len(choice)), choice].mean())


@compiled
def log_probabilities(inputs: Floats, coefficients: Floats) -> Floats:
    trials, cards, terms = inputs.shape
    logs = np.zeros((trials, cards))
    for t in range(trials):
        top, size = -np.inf, 0.0
        for card in range(cards):
            for term in range(terms):
                logs[t, card] += inputs[t, card, term] * coefficients[card, term]
            top = max(top, logs[t, card])
        for card in range(cards):
            size += np.exp(logs[t, card] - top)
        top += np.log(size)
        for card in range(cards):
            logs[t, card] -= top
    return logs


@compiled
def _derivatives(inputs: Floats, choice: Ints, coefficients: Floats) -> tuple[float, Floats, Floats]:
    """The penalised log-likelihood, its gradient, and minus its Hessian."""
    trials, cards, terms = inputs.shape
    size, logs = cards * terms, log_probabilities(inputs, coefficients)
    height, slope, curvature, expected = 0.0, np.zeros(size), np.zeros((size, size)), np.zeros(size)
    for a in range(size):
        value = coefficients[a // terms, a % terms]
        height, slope[a], curvature[a, a] = height - _RIDGE * value**2 / 2, -_RIDGE * value, _RIDGE
    for t in range(trials):
        height += logs[t, choice[t]]
        for card in range(cards):
            chance = np.exp(logs[t, card])
            for term in range(terms):
                a = card * terms + term
                expected[a] = chance * inputs[t, card, term]
                slope[a] += (card == choice[t]) * inputs[t, card, term] - expected[a]
                for other in range(terms):
                    curvature[a, card * terms + other] += expected[a] * inputs[t, card, other]
        for a in range(size):
            weight = expected[a]
            for b in range(size):
                curvature[a, b] -= weight * expected[b]
    return height, slope, curvature


def _required_layouts(data: Sequences) -> Layouts:
    if not len((layouts := Layouts.of(data)).rows):
        raise RuleshiftError("The object-choice model needs choices with their card<n>_<dimension> columns.")
    return layouts
