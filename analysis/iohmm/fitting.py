"""Fitting one model to one chain."""

from collections.abc import Sequence

import numpy as np

from ruleshift.analysis.iohmm import em
from ruleshift.analysis.iohmm.merging import Merged, merge_pairs
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.sequences import Sequences

TOLERANCE = 1e-4  # nats an iteration
MAX_ITERATIONS = 20_000


def prepare(data: Sequence[Sequences]) -> Merged:
    """The chain of one or more participants, shortened for fitting."""
    return merge_pairs(np.concatenate([part.chain for part in data]), 4 * 4 ** data[0].lag)


def climb(
    data: Merged,
    start: Model,
    *,
    pseudo_counts: float = 0,
    centre: Model | None = None,
    tolerance: float = TOLERANCE,
    max_iterations: int = MAX_ITERATIONS,
) -> Model:
    """Run EM from `start`, under a Dirichlet prior of `pseudo_counts` a row, centred on `centre` or the start."""
    centre = centre or start
    first, prior = (em.pack(model.initial, model.transition, model.choice) for model in (start, centre))
    shape = start.states, len(start.transition)
    result = em.maximise(data, *shape, first, pseudo_counts * prior, tolerance, max_iterations)
    initial, transition, choice = em.unpack(result.parameters, *shape)
    return Model(initial, transition, choice[..., 1], converged=result.converged)


def ordered_start(states: int = 4, lag: int = 1) -> Model:
    """Sticky states, from nearly always chosen to nearly never. Four have 0.97, 0.5, 0.25 and 0.05."""
    chances = np.interp(np.linspace(0, 3, states), range(4), [0.97, 0.5, 0.25, 0.05]) if states > 1 else [0.25]
    transition = 0.8 * np.eye(states) + 0.2 / states
    return Model(np.full(states, 1 / states), np.tile(transition, (4**lag, 1, 1)), np.tile(chances, (4**lag, 1)).T)
