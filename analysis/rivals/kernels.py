"""A `CardModel`'s three functions, compiled into a loop that scores choices and one that plays the task."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.iohmm.sequences import Sequences, past_trial
from ruleshift.core.arrays import Bools, Floats, Ints
from ruleshift.experiments.wcst.models import CardModel
from ruleshift.experiments.wcst.rules import window_met

register_jitable(window_met)
_CHOICE, _RULE, _CORRECT, _BLOCK = range(4)  # The rows that `play` returns.


class Choices(NamedTuple):
    """One participant's T trials, as the kernels take them.

    They are made from `Sequences`, so that a rival sees just what the IOHMM-GLM sees, and is scored on the same trials.
    """

    features: int
    first: Bools
    """(T,): where the model's state starts afresh."""
    before: Ints
    """(T, dimensions): the features of the card chosen on the trial before, or -1 if there was no choice."""
    rewarded: Bools
    """(T,): whether the trial before was rewarded."""
    cards: Ints
    """(T, cards, dimensions): indices of features."""
    choice: Ints
    """(T,): the chosen card, from 0, or -1 where there is none to score."""

    @classmethod
    def of(cls, data: Sequences) -> "Choices":
        """At a lag above 1, each session opens with unscored trials that hold its first trial's older history."""
        copies = np.where(data.first, data.lag, 1)
        rows = np.repeat(np.arange(len(copies)), copies)
        # Within the copies of one row, this counts down from the oldest trial of its history to the latest, at 0.
        trials_back = copies.cumsum()[rows] - 1 - np.arange(len(rows))
        first = data.first[rows] & (trials_back == data.lag - 1)
        was_chosen, was_rewarded = past_trial(data.history[rows], trials_back[:, None])

        dimensions = len(data.dimensions)
        before = np.full((len(rows), dimensions), -1)
        before[was_chosen.any(axis=1)] = np.nonzero(was_chosen)[1].reshape(-1, dimensions)
        cards, choice = data.layout
        return cls(
            features=len(data.features),
            first=first,
            before=before,
            rewarded=was_rewarded[:, 0].copy(),
            cards=cards[rows].astype(np.int64),
            choice=np.where(trials_back == 0, choice[rows], -1),
        )

    @property
    def scored(self) -> int:
        """The number of trials whose choice is scored."""
        return int(np.count_nonzero(self.choice >= 0))


class Kernels(NamedTuple):
    """One model's compiled loops, which `_compile` defines."""

    loglik: Callable[[Any, Choices], float]
    play: Callable[..., Ints]


_COMPILED: dict[type[CardModel], Kernels] = {}


def kernels_of(model: type[CardModel]) -> Kernels:
    """A model's kernels. They are made once, and compiled when they are first called."""
    if model not in _COMPILED:
        # If two threads get here together, both go on with the kernels of the first.
        _COMPILED.setdefault(model, _compile(model))
    return _COMPILED[model]


def _compile(model: type[CardModel]) -> Kernels:
    inlined = register_jitable(error_model="numpy", forceinline=True)
    start = inlined(model.start)
    value = inlined(model.value)
    learn = inlined(model.learn)

    def loglik(p: Any, data: Choices) -> float:
        """The log-likelihood of the scored choices, in nats."""
        state = start(p, data.features)
        values = np.empty(data.cards.shape[1])
        total = 0.0
        denominators = 1.0  # The softmax's denominators are multiplied up, so that one log serves many trials.
        for t in range(len(data.first)):
            if data.first[t]:
                state = start(p, data.features)
            if data.before[t, 0] >= 0:
                learn(p, state, data.before[t], data.rewarded[t])
            if data.choice[t] >= 0:
                highest = -np.inf
                for place in range(len(values)):
                    values[place] = value(p, state, data.cards[t, place], place)
                    highest = max(highest, values[place])
                denominator = 0.0
                for place in range(len(values)):
                    denominator += math.exp(values[place] - highest)
                total = total + values[data.choice[t]] - highest
                denominators *= denominator
                if denominators > 1e280:
                    total -= math.log(denominators)
                    denominators = 1.0
        return total - math.log(denominators)

    def play(p: Any, first: Bools, cards: Ints, noise: Floats, draws: Floats, shifts: Floats, criterion: Any) -> Ints:
        """Play T trials, and return their choice, rule, correct and block as the rows of an array (4, T).

        `noise` (T, cards) is Gumbel noise, with which the highest value is a draw from the softmax. `draws` (T,) are
        uniform, and pick new rules. `shifts` (F, F) has each rule's cumulative chances of the next.
        """
        features = len(shifts)
        card_count = cards.shape[1]
        played = np.zeros((4, len(first)), dtype=np.int64)
        state = start(p, features)
        rule = block = block_start = 0
        for t in range(len(first)):
            if first[t]:
                state = start(p, features)
                rule = int(draws[t] * features)
                block = 1
                block_start = t
            elif window_met(played[_CORRECT, block_start:t], *criterion):
                rule = _next_rule(shifts[rule], draws[t])
                block += 1
                block_start = t

            choice = 0
            highest = -np.inf
            for place in range(card_count):
                noisy_value = value(p, state, cards[t, place], place) + noise[t, place]
                if noisy_value > highest:
                    choice = place
                    highest = noisy_value
            dimension_of_rule = rule // card_count
            correct = cards[t, choice, dimension_of_rule] == rule
            learn(p, state, cards[t, choice], correct)

            played[_CHOICE, t] = choice
            played[_RULE, t] = rule
            played[_CORRECT, t] = correct
            played[_BLOCK, t] = block
        return played

    # Cache files are named after the function, so each model's kernels need names of their own.
    for function in (loglik, play):
        function.__qualname__ = f"{function.__name__}_{model.__name__}"
    # A lab's own model is not cached, since an edit outside this package would go unnoticed.
    is_built_in = model.__module__.startswith("ruleshift.")
    return Kernels(compiled(loglik, keep=is_built_in), compiled(play, keep=is_built_in))


@register_jitable
def _next_rule(cumulative_chances: Floats, draw: float) -> int:
    rule = 0
    while rule < len(cumulative_chances) - 1 and cumulative_chances[rule] <= draw:
        rule += 1
    return rule
