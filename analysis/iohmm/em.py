"""Expectation maximisation, accelerated by SQUAREM (Varadhan & Roland 2008).

The parameters are one flat array of probabilities: initial (K,), transition (H, K, K), choice (K, H, 2).
`rows` holds the bounds of its parts that sum to 1. Counts and a Dirichlet prior's pseudo-counts share that layout.
"""

from typing import NamedTuple

import numpy as np

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.iohmm import kernels
from ruleshift.analysis.iohmm.kernels import FLOOR, Lanes
from ruleshift.analysis.iohmm.merging import STRANDS, Merged
from ruleshift.analysis.iohmm.vectors import lanes_for
from ruleshift.core.arrays import Floats, Ints

_SLACK = 20_000  # tolerances that a leap may lose, about 2 nats for a person: the next steps soon make it up


class Problem(NamedTuple):
    """The data, the prior, and the arrays that an iteration works in."""

    states: int
    histories: int
    data: Merged
    rows: Ints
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
    iterations: int
    converged: bool


def pack(initial: Floats, transition: Floats, choice: Floats) -> Floats:
    return np.concatenate([initial, transition.ravel(), np.stack([1 - choice, choice], axis=-1).ravel()])


@compiled
def unpack(flat: Floats, states: int, histories: int) -> tuple[Floats, Floats, Floats]:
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
    width, idle, steps = len(lanes := lanes_for(states)), 4 * histories, len(data.tokens) + STRANDS
    rows = np.cumsum([0] + [states] * (1 + histories * states) + [2] * (states * histories))
    matrices, transposed, gradient = (_aligned((idle + 1 + len(data.pairs)) * width, width) for _ in range(3))
    for stack in (matrices, transposed):
        stack[idle * width :][:width] = np.eye(width)
    work = _aligned(steps, width), _aligned(steps, width), np.ones(steps), np.ones(len(data.pairs))
    problem = Problem(states, histories, data, rows, prior, matrices, transposed, gradient, *work)
    return Result(*_squarem(lanes, problem, start.copy(), tolerance, limit))


def _aligned(rows: int, width: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    spare = np.zeros(rows * width + 8)
    start = -spare.ctypes.data % 64 // 8
    return spare[start : start + rows * width].reshape(rows, width)


@compiled
def _iterate(lanes: Lanes, problem: Problem, parameters: Floats, updated: Floats) -> float:
    """One EM iteration from `parameters` into `updated`. Returns the log posterior of `parameters`."""
    p, tokens, pairs, width = problem, problem.data.tokens, problem.data.pairs, len(lanes)
    initial, transition, choice = unpack(parameters, p.states, p.histories)
    kernels.fill_steps(p.matrices, initial, transition, choice)
    kernels.transpose(p.matrices, p.transposed, 4 * p.histories)
    kernels.multiply_pairs(lanes, p.matrices, p.transposed, pairs, p.pair_scale)
    objective = kernels.forward(lanes, p.matrices, tokens, p.alpha, p.step_scale)
    for pair in range(len(pairs)):
        if p.pair_scale[pair] != 1:
            objective -= p.data.uses[pair] * np.log(p.pair_scale[pair])
    p.gradient.fill(0)
    kernels.backward(lanes, p.transposed, tokens, p.alpha, p.step_scale, p.beta, p.gradient)
    kernels.split_pairs(lanes, p.transposed, pairs, p.pair_scale, p.gradient)

    # A probability times the log-likelihood's gradient for it is the expected count of its event.
    for index in range(len(parameters)):
        updated[index] = p.prior[index]
        objective += p.prior[index] * np.log(max(parameters[index], FLOOR))
    initial, transition, choice = unpack(updated, p.states, p.histories)
    for symbol in range(4 * p.histories):
        first, history, chosen = symbol >= 2 * p.histories, symbol // 2 % p.histories, symbol % 2
        for i in range(p.states):
            for j in range(p.states):
                count = p.matrices[symbol * width + i, j] * p.gradient[symbol * width + i, j]
                choice[j, history, chosen] += count
                if first:
                    initial[j] += count
                else:
                    transition[history, i, j] += count
    _normalise(updated, p.rows, parameters)
    return objective


@compiled
def _normalise(values: Floats, rows: Ints, fallback: Floats) -> None:
    """Make each row sum to 1. A row with no counts, such as an unseen history's, takes `fallback`."""
    for row in range(len(rows) - 1):
        size = 0.0
        for index in range(rows[row], rows[row + 1]):
            size += values[index]
        for index in range(rows[row], rows[row + 1]):
            values[index] = max(values[index] / size, FLOOR) if size > 0 else fallback[index]


@compiled
def _squarem(
    lanes: Lanes, problem: Problem, start: Floats, tolerance: float, limit: int
) -> tuple[Floats, float, int, bool]:
    """Take two EM steps, leap along their path, and keep the leap unless it has lost much ground."""
    once, twice, leap = np.empty_like(start), np.empty_like(start), np.empty_like(start)
    iterations, longest = 0, 1.0
    while True:
        before = _iterate(lanes, problem, start, once)
        after = _iterate(lanes, problem, once, twice)
        iterations += 2
        if after - before < tolerance or iterations >= limit:
            return once, after, iterations, after - before < tolerance
        length = _leap(start, once, twice, longest, leap)
        _normalise(leap, problem.rows, twice)
        iterations += 1
        if _iterate(lanes, problem, leap, start) >= after - _SLACK * tolerance:
            longest *= 2 if length == longest else 1
        else:
            start, twice = twice, start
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
