"""Expectation maximisation, accelerated by SQUAREM (Varadhan & Roland 2008).

The parameters are one flat array of probabilities: initial (K,), transition (H, K, K), choice (K, H, 2).
Expected counts and a Dirichlet prior's pseudo-counts share that layout.
"""

from typing import NamedTuple

import numpy as np

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.iohmm import kernels
from ruleshift.analysis.iohmm.kernels import FLOOR, Lanes
from ruleshift.analysis.iohmm.merging import STRANDS, Merged
from ruleshift.analysis.iohmm.vectors import lanes_for
from ruleshift.core.arrays import Floats, Ints

_SLACK = 20_000  # A leap may lose this many tolerances, about 2 nats for a person. The next steps soon make it up.
_CACHE_LINE_BYTES = 64


class Problem(NamedTuple):
    """The data, the prior, and the arrays that an iteration works in, which `kernels` describes."""

    states: int
    histories: int
    data: Merged
    row_bounds: Ints
    """Where each run of parameters that sums to 1 starts, and where the last one ends."""
    prior: Floats
    matrices: Floats
    transposed: Floats
    gradient: Floats
    alpha: Floats
    beta: Floats
    step_scale: Floats
    pair_scale: Floats


class Result(NamedTuple):
    parameters: Floats
    objective: float
    """The log posterior, in nats and up to a constant."""
    iterations: int
    converged: bool


def pack(initial: Floats, transition: Floats, choice: Floats) -> Floats:
    """A model's tables as one flat array."""
    either_choice = np.stack([1 - choice, choice], axis=-1)
    return np.concatenate([initial, transition.ravel(), either_choice.ravel()])


@compiled
def unpack(flat: Floats, states: int, histories: int) -> tuple[Floats, Floats, Floats]:
    """Views of a flat array as initial (K,), transition (H, K, K) and choice (K, H, 2)."""
    end = states + histories * states * states
    return (
        flat[:states],
        flat[states:end].reshape(histories, states, states),
        flat[end:].reshape(states, histories, 2),
    )


def maximise(
    data: Merged, states: int, histories: int, start: Floats, prior: Floats, tolerance: float, limit: int
) -> Result:
    """Climb from `start` until one iteration gains less than `tolerance` nats, or for `limit` iterations."""
    problem = _set_up(data, states, histories, prior)
    return Result(*_squarem(lanes_for(states), problem, start.copy(), tolerance, limit))


def _set_up(data: Merged, states: int, histories: int, prior: Floats) -> Problem:
    width = len(lanes_for(states))
    symbols = 4 * histories
    stack_rows = (symbols + 1 + len(data.pairs)) * width
    matrices = _aligned_zeros(stack_rows, width)
    transposed = _aligned_zeros(stack_rows, width)
    # The token after the symbols pads the shorter strands, so its matrix must do nothing.
    padding = slice(symbols * width, (symbols + 1) * width)
    matrices[padding] = transposed[padding] = np.eye(width)

    row_lengths = [states] + [states] * (histories * states) + [2] * (states * histories)
    steps = len(data.tokens) + STRANDS
    return Problem(
        states=states,
        histories=histories,
        data=data,
        row_bounds=np.cumsum([0, *row_lengths]),
        prior=prior,
        matrices=matrices,
        transposed=transposed,
        gradient=_aligned_zeros(stack_rows, width),
        alpha=_aligned_zeros(steps, width),
        beta=_aligned_zeros(steps, width),
        step_scale=np.ones(steps),
        pair_scale=np.ones(len(data.pairs)),
    )


def _aligned_zeros(rows: int, width: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * width + _CACHE_LINE_BYTES // 8)
    bytes_to_next_line = -spare.ctypes.data % _CACHE_LINE_BYTES
    start = bytes_to_next_line // spare.itemsize
    return spare[start : start + rows * width].reshape(rows, width)


@compiled
def _iterate(lanes: Lanes, problem: Problem, parameters: Floats, updated: Floats) -> float:
    """One EM iteration from `parameters` into `updated`. Returns the log posterior of `parameters`."""
    matrices = problem.matrices
    transposed = problem.transposed
    gradient = problem.gradient
    tokens = problem.data.tokens
    pairs = problem.data.pairs
    symbols = 4 * problem.histories
    width = len(lanes)

    # The E step finds the log-likelihood, and its gradient for each symbol's matrix.
    initial, transition, choice = unpack(parameters, problem.states, problem.histories)
    kernels.fill_steps(matrices, initial, transition, choice)
    kernels.transpose(matrices, transposed, symbols)
    kernels.multiply_pairs(lanes, matrices, transposed, pairs, problem.pair_scale)
    objective = kernels.forward(lanes, matrices, tokens, problem.alpha, problem.step_scale)
    for pair in range(len(pairs)):
        if problem.pair_scale[pair] != 1:
            objective -= problem.data.uses[pair] * np.log(problem.pair_scale[pair])
    gradient.fill(0)
    kernels.backward(lanes, transposed, tokens, problem.alpha, problem.step_scale, problem.beta, gradient)
    kernels.split_pairs(lanes, transposed, pairs, problem.pair_scale, gradient)

    # The M step adds each event's expected count to the prior's. That count is its probability times its gradient.
    for index in range(len(parameters)):
        updated[index] = problem.prior[index]
        objective += problem.prior[index] * np.log(max(parameters[index], FLOOR))
    initial_counts, transition_counts, choice_counts = unpack(updated, problem.states, problem.histories)
    for symbol in range(symbols):
        first, history, chosen = kernels.decode(symbol, problem.histories)
        for i in range(problem.states):
            for j in range(problem.states):
                count = matrices[symbol * width + i, j] * gradient[symbol * width + i, j]
                choice_counts[j, history, chosen] += count
                if first:
                    initial_counts[j] += count
                else:
                    transition_counts[history, i, j] += count
    _normalise(updated, problem.row_bounds, parameters)
    return objective


@compiled
def _normalise(values: Floats, row_bounds: Ints, fallback: Floats) -> None:
    """Make each row sum to 1. A row with no counts, such as an unseen history's, takes `fallback`."""
    for row in range(len(row_bounds) - 1):
        total = 0.0
        for index in range(row_bounds[row], row_bounds[row + 1]):
            total += values[index]
        for index in range(row_bounds[row], row_bounds[row + 1]):
            values[index] = max(values[index] / total, FLOOR) if total > 0 else fallback[index]


@compiled
def _squarem(
    lanes: Lanes, problem: Problem, start: Floats, tolerance: float, limit: int
) -> tuple[Floats, float, int, bool]:
    """Take two EM steps, leap along their path, and keep the leap unless it has lost much ground."""
    once = np.empty_like(start)
    twice = np.empty_like(start)
    leap = np.empty_like(start)
    iterations = 0
    longest = 1.0  # The limit on a leap's length grows while leaps succeed.
    while True:
        before = _iterate(lanes, problem, start, once)
        after = _iterate(lanes, problem, once, twice)
        iterations += 2
        converged = after - before < tolerance
        if converged or iterations >= limit:
            return once, after, iterations, converged

        length = _leap(start, once, twice, longest, leap)
        _normalise(leap, problem.row_bounds, twice)
        at_leap = _iterate(lanes, problem, leap, start)
        iterations += 1
        if at_leap >= after - _SLACK * tolerance:
            if length == longest:
                longest *= 2
        else:
            start, twice = twice, start  # Go on from the two plain steps.
            longest = max(1.0, length / 2)


@compiled
def _leap(start: Floats, once: Floats, twice: Floats, longest: float, leap: Floats) -> float:
    """Extrapolate square roots, whose squares are never negative. Returns the step length, 1 being plain EM."""
    moved = bent = 0.0
    for i in range(len(start)):
        moved += (np.sqrt(once[i]) - np.sqrt(start[i])) ** 2
        bent += (np.sqrt(twice[i]) - 2 * np.sqrt(once[i]) + np.sqrt(start[i])) ** 2
    length = min(max(np.sqrt(moved / (bent + FLOOR)), 1.0), longest)
    for i in range(len(start)):
        a, b, c = np.sqrt(start[i]), np.sqrt(once[i]), np.sqrt(twice[i])
        leap[i] = (a + 2 * length * (b - a) + length**2 * (c - 2 * b + a)) ** 2
    return length
