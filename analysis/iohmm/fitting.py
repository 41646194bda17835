"""Climbing from a starting model to the nearest optimum."""

from collections.abc import Sequence

import numpy as np

from ruleshift.analysis.iohmm import em
from ruleshift.analysis.iohmm.merging import Merged, merge_pairs
from ruleshift.analysis.iohmm.model import Model, check_states
from ruleshift.analysis.iohmm.sequences import Sequences

TOLERANCE = 7e-9  # In nats a feature choice, which is 1e-4 nats for 1,200 trials.
MAX_ITERATIONS = 20_000
SMOOTHING = 0.05  # Pseudo-counts for every event, so that one never seen in training is not impossible.


def prepare(data: Sequence[Sequences]) -> Merged:
    """The chain of one or more participants, shortened for fitting."""
    chain = np.concatenate([member.chain for member in data])
    return merge_pairs(chain, data[0].symbols)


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
    states, histories = start.choice.shape
    parameters = em.pack(start.initial, start.transition, start.choice)
    prior = np.full(len(parameters), SMOOTHING) if pseudo_counts is None else pseudo_counts * parameters
    least_gain = tolerance * max(data.steps, 1)
    result = em.maximise(data, states, histories, parameters, prior, least_gain, max_iterations)
    initial, transition, choice = em.unpack(result.parameters, states, histories)
    return Model(initial, transition, choice[..., 1], converged=result.converged)


def climb_each(data: Sequences, starts: Sequence[Model], max_iterations: int = MAX_ITERATIONS) -> list[Model]:
    """The fit from each of several starts of one size."""
    if starts[0].states == 1:
        return [_fit_one_state(data, starts[0])] * len(starts)
    merged = prepare([data])
    return [climb(merged, start, max_iterations=max_iterations) for start in starts]


def _fit_one_state(data: Sequences, start: Model) -> Model:
    """One state hides nothing, so its optimum is a count, whatever the start."""
    symbol_counts = np.bincount(data.chain, minlength=data.symbols)
    # The axes are: whether the step is a sequence's first, the history, and whether the feature was chosen.
    counts = symbol_counts.reshape(2, -1, 2).sum(axis=0) + SMOOTHING
    chances = counts[:, 1] / counts.sum(axis=1)
    return Model(start.initial, start.transition, chances[np.newaxis])


def ordered_start(states: int = 4, lag: int = 1, chance: float = 0.25) -> Model:
    """Sticky states, from nearly always chosen to nearly never: 0.97, 0.5, 0.25 and 0.05, by default."""
    check_states(states)
    histories = 4**lag
    four_levels = [0.97, chance + (1 - chance) / 3, chance, chance / 5]
    levels = np.interp(np.linspace(0, 3, states), range(4), four_levels)
    sticky = 0.8 * np.eye(states) + 0.2 / states
    return Model(
        initial=np.full(states, 1 / states),
        transition=np.tile(sticky, (histories, 1, 1)),
        choice=np.tile(levels, (histories, 1)).T,
    )


def random_start(states: int, lag: int, rng: np.random.Generator) -> Model:
    """The paper's start, except that each state draws its own weights: EM is slow to tell equal states apart."""
    check_states(states)
    histories = 4**lag
    sticky = 0.9 * np.eye(states) + rng.uniform(0, 0.05, (states, states))
    sticky /= sticky.sum(axis=1, keepdims=True)
    weights = rng.standard_normal((states, histories))
    return Model(
        initial=np.full(states, 1 / states),
        transition=np.tile(sticky, (histories, 1, 1)),
        choice=1 / (1 + np.exp(-weights)),
    )
