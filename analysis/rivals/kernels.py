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
    loglik: Callable[[Any, Choices], float]
    play: Callable[..., Ints]


_COMPILED: dict[type[CardModel], Kernels] = {}


def kernels_of(model: type[CardModel]) -> Kernels:
    return _COMPILED.get(model) or _COMPILED.setdefault(model, _compile(model))


def _compile(model: type[CardModel]) -> Kernels:
    start, value, learn = (
        register_jitable(error_model="numpy", forceinline=True)(step)
        for step in (model.start, model.value, model.learn)
    )

    def loglik(p: Any, data: Choices) -> float:
        total, product, state, values = 0.0, 1.0, start(p, data.features), np.empty(data.cards.shape[1])
        for t in range(len(data.first)):
            if data.first[t]:
                state = start(p, data.features)
            if data.before[t, 0] >= 0:
                learn(p, state, data.before[t], data.rewarded[t])
            if data.choice[t] >= 0:
                top, size = -np.inf, 0.0
                for place in range(len(values)):
                    values[place] = value(p, state, data.cards[t, place], place)
                    top = max(top, values[place])
                for place in range(len(values)):
                    size += math.exp(values[place] - top)
                total, product = total + values[data.choice[t]] - top, product * size
                if product > 1e280:  # one log serves many trials
                    total, product = total - math.log(product), 1.0
        return total - math.log(product)

    def play(p: Any, first: Bools, cards: Ints, noise: Floats, draws: Floats, shifts: Floats, criterion: Any) -> Ints:
        """Rows of choice, rule, correct and block. `shifts` has each rule's cumulative chances of the next."""
        played, features = np.zeros((4, len(first)), dtype=np.int64), len(shifts)
        state, rule, block, begun = start(p, features), 0, 0, 0
        for t in range(len(first)):
            if first[t]:
                state, rule, block, begun = start(p, features), int(draws[t] * features), 1, t
            elif window_met(played[2, begun:t], *criterion):
                row, rule, block, begun = shifts[rule], 0, block + 1, t
                while rule < features - 1 and row[rule] <= draws[t]:
                    rule += 1
            choice, top = 0, -np.inf
            for place in range(cards.shape[1]):
                bid = value(p, state, cards[t, place], place) + noise[t, place]
                if bid > top:
                    choice, top = place, bid
            correct = cards[t, choice, rule // cards.shape[1]] == rule
            learn(p, state, cards[t, choice], correct)
            played[0, t], played[1, t], played[2, t], played[3, t] = choice, rule, correct, block
        return played

    # numba names its cache after the function, and would not notice an edit to a lab's own model.
    ours = model.__module__.startswith("ruleshift.")
    for function in (loglik, play):
        function.__qualname__ = f"{function.__name__}_{model.__name__}"
    return Kernels(compiled(loglik, keep=ours), compiled(play, keep=ours))
