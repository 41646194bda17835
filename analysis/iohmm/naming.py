"""Ordering a fitted model's states, and naming them only where the fit supports it."""

from dataclasses import replace

import numpy as np

from ruleshift.analysis.iohmm.model import NAMES, Data, Model
from ruleshift.analysis.iohmm.sequences import Floats

PERSIST_FLOOR = 0.7


def choice_by_state(model: Model, trials: Data) -> Floats:
    """p(chosen | state), over the histories met in each Viterbi state (Eq. 4 and 6). NaN for an unused state."""
    data = model.sequences(trials)
    path = model.viterbi(data).to_numpy().ravel()
    chances = np.bincount(path, model.choice[path, data.history.ravel()], minlength=model.states)
    visits = np.bincount(path, minlength=model.states)
    return np.divide(chances, visits, out=np.full(model.states, np.nan), where=visits > 0)


def name_states(model: Model, trials: Data) -> Model:
    """The same model with its states in falling order of `choice_by_state`, and named if they can be.

    Persist must reach 0.7, preferred must be above chance, and random and avoid below it.
    """
    data = model.sequences(trials)
    chances = choice_by_state(model, data)
    order = np.argsort(-chances, kind="stable")
    chances = chances[order]
    supported = (
        model.states == len(NAMES)
        and chances[0] >= PERSIST_FLOOR
        and chances[1] > data.chance > chances[2] >= chances[3]
    )
    return replace(
        model,
        initial=model.initial[order],
        transition=model.transition[:, order][:, :, order],
        choice=model.choice[order],
        names=NAMES if supported else None,
    )
