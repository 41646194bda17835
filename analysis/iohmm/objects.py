"""From features to cards (Goudar et al., Eq. 3).

With p[i, j] the probability of the feature that card j has in dimension i,

    p(card j) = softmax over j of  Σ_i weights[i, j] log p[i, j] + biases[j]
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.interfaces.display import Summarised
from ruleshift.analysis.iohmm.kernels import FLOOR
from ruleshift.analysis.iohmm.model import Data, Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.arrays import Floats, Ints
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count

Given = Literal["history", "states"]
_RIDGE = 1e-2  # A penalty is needed, since Viterbi states can predict every choice and the biases can all shift alike.
_LEAST_GAIN = 1e-4  # In nats. Newton's method stops when a step promises less.


class Layouts(NamedTuple):
    """The N trials that have a choice and all their cards."""

    rows: Ints
    """(N,): their places among the modelled trials."""
    cards: Ints
    """(N, cards, dimensions): indices of features."""
    choice: Ints
    """(N,): the chosen card, from 0."""

    @classmethod
    def of(cls, data: Sequences) -> "Layouts":
        cards, choice = data.layout
        rows = np.flatnonzero(choice >= 0)
        return cls(rows, cards[rows], choice[rows])

    def inputs(self, model: Model, data: Sequences, given: Given) -> Floats:
        """(N, cards, dimensions + 1): the log probabilities of each card's features, and a 1 for the bias."""
        if given == "history":
            chances = model.predictions(data)
        elif given == "states":
            chances = model.choice[model.path(data), data.history]
        else:
            raise RuleshiftError(f"given is {given!r}; expected history or states.")
        log_chances = np.log(np.maximum(chances, FLOOR))
        trials, cards, dimensions = self.cards.shape
        inputs = np.ones((trials, cards, dimensions + 1))
        inputs[..., :-1] = log_chances[self.rows[:, None, None], self.cards]
        return inputs


@dataclass(frozen=True, eq=False, repr=False)
class ObjectChoice(Summarised):
    """The probability of choosing each card (Goudar et al., Eq. 3). `fit_object_choice` returns it.

    With p[i, j] the probability of the feature that card j has in dimension i, the card is chosen with the softmax
    over j of ``sum(weights[i, j] * log(p[i, j]) for i in dimensions) + biases[j]``.

    Parameters
    ----------
    model : Model
        The model of features, which gives p.
    given : {"history", "states"}
        Whether p is predicted from the earlier trials, or is that of the Viterbi states.
    coefficients : numpy.ndarray, shape (cards, dimensions + 1)
        Each card position's weights, and then its bias.
    """

    model: Model
    given: Given
    coefficients: Floats

    @property
    def weights(self) -> Floats:
        """The weight of each dimension at each card position, with the shape (dimensions, cards)."""
        return self.coefficients[:, :-1].T

    @property
    def biases(self) -> Floats:
        """The bias towards each card position, in nats, with the shape (cards,)."""
        return self.coefficients[:, -1]

    def predict(self, trials: Data) -> pd.DataFrame:
        """Compute the probability of each card, on each trial that has a choice.

        Parameters
        ----------
        trials : pandas.DataFrame or Sequences
            One participant's card-sorting trials, with their ``card<n>_<dimension>`` columns.

        Returns
        -------
        pandas.DataFrame
            Indexed by `participant`, `session` and `trial`. `card1`, `card2` and so on are the cards' probabilities,
            and `chosen` is that of the card that was chosen.
        """
        data = self.model.sequences(trials)
        layouts = _required_layouts(data)
        inputs = layouts.inputs(self.model, data, self.given)
        chances = np.exp(log_probabilities(inputs, self.coefficients))
        columns = [f"card{number}" for number in range(1, chances.shape[1] + 1)]
        table = pd.DataFrame(chances, data.index[layouts.rows], columns)
        return table.assign(chosen=_of_chosen_card(chances, layouts.choice))

    def _summary(self) -> str:
        dimensions, cards = self.weights.shape
        return f"{count(cards, 'card')} of {count(dimensions, 'dimension')}, given the {self.given}"

    def _overview(self) -> pd.DataFrame:
        columns = [f"weight of dimension {number}" for number in range(1, len(self.weights) + 1)]
        table = pd.DataFrame(self.coefficients.round(3), columns=[*columns, "bias"])
        table.insert(0, "card", table.index + 1)
        return table


def fit_object_choice(model: Model, trials: Data, given: Given = "history") -> ObjectChoice:
    """Fit the model of card choices (Goudar et al., Eq. 3) to one participant, on top of their model of features.

    Parameters
    ----------
    model : Model
        The participant's model of features.
    trials : pandas.DataFrame or Sequences
        Their card-sorting trials, with the ``card<n>_<dimension>`` columns.
    given : {"history", "states"}
        With "history", each feature's probability is predicted from the earlier trials. With "states", it is that of
        its Viterbi state. Those states have seen the trial itself and later ones, so that form describes choices
        and does not predict them.

    Returns
    -------
    ObjectChoice
        The fit, whose `predict` gives each card's probability.
    """
    data = model.sequences(trials)
    layouts = _required_layouts(data)
    coefficients = fit_coefficients(layouts.inputs(model, data, given), layouts.choice)
    return ObjectChoice(model, given, coefficients)


def fit_coefficients(inputs: Floats, choice: Ints, start: Floats | None = None) -> Floats:
    """Newton's method, halving a step that loses ground. The problem is convex, so `start` only saves time."""
    coefficients = np.zeros(inputs.shape[1:]) if start is None else start
    objective, gradient, curvature = _derivatives(inputs, choice, coefficients)
    step = np.linalg.solve(curvature, gradient)
    while step @ gradient > _LEAST_GAIN:
        moved = coefficients + step.reshape(coefficients.shape)
        moved_objective, moved_gradient, curvature = _derivatives(inputs, choice, moved)
        if moved_objective >= objective:
            coefficients = moved
            objective = moved_objective
            gradient = moved_gradient
            step = np.linalg.solve(curvature, gradient)
        else:
            step /= 2
    return coefficients


def mean_loglik(inputs: Floats, choice: Ints, coefficients: Floats) -> float:
    """The log-likelihood of the chosen card, in nats a trial."""
    return float(_of_chosen_card(log_probabilities(inputs, coefficients), choice).mean())


@compiled
def log_probabilities(inputs: Floats, coefficients: Floats) -> Floats:
    """(N, cards): the log of the softmax in Eq. 3."""
    trials, cards, terms = inputs.shape
    logs = np.zeros((trials, cards))
    for t in range(trials):
        highest = -np.inf
        for card in range(cards):
            for term in range(terms):
                logs[t, card] += inputs[t, card, term] * coefficients[card, term]
            highest = max(highest, logs[t, card])
        total = 0.0
        for card in range(cards):
            total += np.exp(logs[t, card] - highest)
        log_normaliser = highest + np.log(total)
        for card in range(cards):
            logs[t, card] -= log_normaliser
    return logs


@compiled
def _derivatives(inputs: Floats, choice: Ints, coefficients: Floats) -> tuple[float, Floats, Floats]:
    """The penalised log-likelihood, its gradient, and minus its Hessian. `a` and `b` index the flat coefficients."""
    trials, cards, terms = inputs.shape
    size = cards * terms
    objective = 0.0
    gradient = np.zeros(size)
    curvature = np.zeros((size, size))
    for a in range(size):
        value = coefficients[a // terms, a % terms]
        objective -= _RIDGE * value**2 / 2
        gradient[a] = -_RIDGE * value
        curvature[a, a] = _RIDGE

    logs = log_probabilities(inputs, coefficients)
    expected = np.zeros(size)  # Each input, times its card's probability.
    for t in range(trials):
        objective += logs[t, choice[t]]
        for card in range(cards):
            chance = np.exp(logs[t, card])
            for term in range(terms):
                a = card * terms + term
                observed = inputs[t, card, term] if card == choice[t] else 0.0
                expected[a] = chance * inputs[t, card, term]
                gradient[a] += observed - expected[a]
                for other in range(terms):
                    curvature[a, card * terms + other] += expected[a] * inputs[t, card, other]
        for a in range(size):
            weight = expected[a]
            for b in range(size):
                curvature[a, b] -= weight * expected[b]
    return objective, gradient, curvature


def _of_chosen_card(values: Floats, choice: Ints) -> Floats:
    return values[np.arange(len(choice)), choice]


def _required_layouts(data: Sequences) -> Layouts:
    layouts = Layouts.of(data)
    if len(layouts.rows) == 0:
        raise RuleshiftError("The object-choice model needs choices with their card<n>_<dimension> columns.")
    return layouts
