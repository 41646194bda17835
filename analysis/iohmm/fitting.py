"""Climbing from a starting model to the nearest optimum."""

from collections.abc import Sequence

import numpy as np

from ruleshift.analysis.iohmm import em
from ruleshift.analysis.iohmm.merging import Merged, merge_pairs
from ruleshift.analysis.iohmm.model import MAX_STATES, Model
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.core.errors import RuleshiftError

TOLERANCE = 7e-9  # nats per feature choice: 1e-4 nats for 1,200 trials
MAX_ITERATIONS = 20_000
SMOOTHING = 0.05  # pseudo-counts for every event, so that one never seen in training is not impossible


def prepare(data: Sequence[Sequences]) -> Merged:
    """The chain of one or more participants, shortened for fitting."""
    return merge_pairs(np.concatenate([part.chain for part in data]), 4 * 4 ** data[0].lag)


def climb(
    data: Merged,
    start: Model,
    pseudo_counts: float | None = None,
    max_iterations: int = MAX_ITERATIONS,
    tolerance: float = TOLERANCE,
) -> Model:
    """Run EM from `start`, until an iteration gains less than `tolerance` nats a feature choice.

    With `pseudo_counts`, each row of the tables has a Dirichlet prior of that weight, centred on the start.
    """
    first, shape = em.pack(start.initial, start.transition, start.choice), (start.states, len(start.transition))
    prior = np.full(len(first), SMOOTHING) if pseudo_counts is None else pseudo_counts * first
    result = em.maximise(data, *shape, first, prior, tolerance * max(data.steps, 1), max_iterations)
    initial, transition, choice = em.unpack(result.parameters, *shape)
    return Model(initial, transition, choice[..., 1], converged=result.converged)


def climb_each(data: Sequences, starts: Sequence[Model], max_iterations: int = MAX_ITERATIONS) -> list[Model]:
    """The fit from each of several starts of one size."""
    if starts[0].states > 1:
        merged = prepare([data])
        return [climb(merged, start, max_iterations=max_iterations) for start in starts]
    # One state hides nothing, so its optimum is a count, whatever the start.
    counts = np.bincount(data.chain, minlength=4 * 4**data.lag).reshape(2, -1, 2).sum(axis=0) + SMOOTHING
    return [Model(starts[0].initial, starts[0].transition, counts[None, :, 1] / counts.sum(axis=1))] * len(starts)


def ordered_start(states: int = 4, lag: int = 1, chance: float = 0.25) -> Model:
    """Sticky states, from nearly always chosen to nearly never: 0.97, 0.5, 0.25 and 0.05, by default."""
    _check_states(states)
    levels = [0.97, chance + (1 - chance) / 3, chance, chance / 5]
    chances = np.interp(np.linspace(0, 3, states), range(4), levels)
    transition = np.tile(0.8 * np.eye(states) + 0.2 / states, (4**lag, 1, 1))
    return Model(np.full(states, 1 / states), transition, np.tile(chances, (4**lag, 1)).T)


def random_start(states: int, lag: int, rng: np.random.Generator) -> Model:
    """The paper's start, except that each state draws its own weights: EM is slow to tell equal states apart."""
    _check_states(states)
    sticky = 0.9 * np.eye(states) + rng.uniform(0, 0.05, (states, states))
    transition = np.tile(sticky / sticky.sum(axis=1, keepdims=True), (4**lag, 1, 1))
    return Model(np.full(states, 1 / states), transition, 1 / (1 + np.exp(-rng.standard_normal((states, 4**lag)))))


def _check_states(states: int) -> None:
    if not 1 <= states <= MAX_STATES:
        raise RuleshiftError(f"states is {states}; expected 1 to {MAX_STATES}.")
