"""Ordering a fitted model's states, and naming them only where the fit supports it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ruleshift.analysis.iohmm.model import NAMES, Data, Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.arrays import Floats

PERSIST_FLOOR = 0.7  # The least choice probability of a state that is called persist.
NEAR_CHANCE = 0.1  # How far from chance the random state of a three-state model may lie.
# A named model must beat a constant probability by both of these. Learners gain about ten times the second.
_LEAST_GAIN_NATS = 10
_LEAST_GAIN_NATS_A_CHOICE = 0.005


def choice_by_state(model: Model, trials: Data) -> Floats:
    """Compute the probability that a feature is chosen in each state (Goudar et al., Eq. 4 and 6).

    Parameters
    ----------
    model : Model
        A model with K states.
    trials : pandas.DataFrame or Sequences
        One participant's card-sorting trials.

    Returns
    -------
    numpy.ndarray, shape (K,)
        The model's choice probability, averaged over the histories met in each Viterbi state. It is NaN for a state
        that no feature was in.
    """
    return _choice_by_state(model, [model.sequences(trials)])


def sort_states(model: Model, data: Sequence[Sequences]) -> Model:
    """The same model, with its states in falling order of `choice_by_state` over these participants."""
    order = np.argsort(-_choice_by_state(model, data), kind="stable")
    return _reorder(model, order)


def name_states(model: Model, trials: Data) -> Model:
    """The model with names for its sorted states if this participant's trials support them, and otherwise with none.

    Of four, persist must reach 0.7, preferred must lie between that state and chance, and the other two below
    chance. Three are persist, random and avoid if the second is within 0.1 of chance and the third below both.
    The model must also explain the choices clearly better than a constant probability does.
    """
    data = model.sequences(trials)
    unnamed = replace(model, names=None)
    if model.states not in (3, 4) or not _beats_random_choice(model, data):
        return unnamed

    # An unused state's probability is NaN, which fails each of these comparisons.
    first, second, *others = choice_by_state(model, data)
    highest_other = np.max(others)
    is_ordered = first > second > highest_other
    if not (is_ordered and first >= PERSIST_FLOOR and highest_other < data.chance):
        return unnamed
    if model.states == 3 and abs(second - data.chance) < NEAR_CHANCE:
        return replace(model, names=("persist", "random", "avoid"))
    if model.states == 4 and second > data.chance:
        # Every analysis treats the last two alike, so which of them is lower may differ between participants.
        order = [0, 1, 2, 3] if others[0] >= others[1] else [0, 1, 3, 2]
        return replace(_reorder(model, order), names=NAMES)
    return unnamed


def _beats_random_choice(model: Model, data: Sequences) -> bool:
    """Hidden states can imitate a random player, and with a prior they then look like a learner's."""
    counts = np.bincount(data.chosen.ravel())
    choices = counts.sum()
    constant_loglik = sum(count * np.log(count / choices) for count in counts if count)
    gain = model.score(data) - constant_loglik
    return gain > max(_LEAST_GAIN_NATS, _LEAST_GAIN_NATS_A_CHOICE * choices)


def _choice_by_state(model: Model, data: Sequence[Sequences]) -> Floats:
    path = np.concatenate([model.path(member).ravel() for member in data])
    history = np.concatenate([member.history.ravel() for member in data])
    summed_chances = np.bincount(path, weights=model.choice[path, history], minlength=model.states)
    visits = np.bincount(path, minlength=model.states)
    return np.divide(summed_chances, visits, out=np.full(model.states, np.nan), where=visits > 0)


def _reorder(model: Model, order: Any) -> Model:
    transition = model.transition[:, order][:, :, order]
    return replace(model, initial=model.initial[order], transition=transition, choice=model.choice[order])
