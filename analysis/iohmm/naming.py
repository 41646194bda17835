"""Ordering a fitted model's states, and naming them only where the fit supports it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ruleshift.analysis.iohmm.model import NAMES, Data, Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.arrays import Floats

PERSIST_FLOOR = 0.7
_LEAST_GAIN, _LEAST_GAIN_A_CHOICE = 10, 0.005  # nats; learners gain about ten times the second


def choice_by_state(model: Model, trials: Data) -> Floats:
    """p(chosen | state), over the histories met in each Viterbi state (Eq. 4 and 6). NaN for an unused state."""
    return _choice_by_state(model, [model.sequences(trials)])


def sort_states(model: Model, data: Sequence[Sequences]) -> Model:
    """The same model, with its states in falling order of `choice_by_state` over these participants."""
    return _reorder(model, np.argsort(-_choice_by_state(model, data), kind="stable"))


def name_states(model: Model, trials: Data) -> Model:
    """Name a model's sorted states, if they support it for this participant.

    Of four, persist must reach 0.7, preferred must lie between that state and chance, and the other two below
    chance. Three are persist, random and avoid if the second is within 0.1 of chance and the third below both.
    The model must also explain the choices clearly better than a constant probability does.
    """
    data = model.sequences(trials)
    if model.states in (3, 4) and _beats_random_choice(model, data):
        persist, second, *rest = choice_by_state(model, data)
        if persist >= PERSIST_FLOOR and persist > second > np.max(rest) < data.chance:
            if model.states == 3 and abs(second - data.chance) < 0.1:
                return replace(model, names=("persist", "random", "avoid"))
            if model.states == 4 and second > data.chance:
                # Every analysis treats the last two alike, so which is lower may differ between participants.
                return replace(_reorder(model, [0, 1, 2, 3] if rest[0] >= rest[1] else [0, 1, 3, 2]), names=NAMES)
    return replace(model, names=None)


def _beats_random_choice(model: Model, data: Sequences) -> bool:
    """Hidden states can imitate a random player, and with a prior they then look like a learner's."""
    counts = np.bincount(data.chosen.ravel())
    constant = sum(count * np.log(count / counts.sum()) for count in counts if count)
    return model.score(data) - constant > max(_LEAST_GAIN, _LEAST_GAIN_A_CHOICE * counts.sum())


def _choice_by_state(model: Model, data: Sequence[Sequences]) -> Floats:
    path = np.concatenate([model.path(part).ravel() for part in data])
    history = np.concatenate([part.history.ravel() for part in data])
    chances = np.bincount(path, model.choice[path, history], minlength=model.states)
    visits = np.bincount(path, minlength=model.states)
    return np.divide(chances, visits, out=np.full(model.states, np.nan), where=visits > 0)


def _reorder(model: Model, order: Any) -> Model:
    transition = model.transition[:, order][:, :, order]
    return replace(model, initial=model.initial[order], transition=transition, choice=model.choice[order])
