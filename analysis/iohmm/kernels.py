"""The forward, backward and Viterbi recursions.

A step is one matrix, M[i, j] = p(state j, this choice | state i, this history), so the likelihood of a chain
is a product of matrices. They are stacked as `vectors` describes, padded with zeros to the vector's width W.
"""

import numpy as np

from ruleshift.analysis.computing.compiled import compiled
from ruleshift.analysis.iohmm.vectors import add_outer, load, plus, scaled, store, times, total
from ruleshift.core.arrays import Floats, Ints

Lanes = tuple[int, ...]
FLOOR = 1e-30  # The least probability of a step. With it no product underflows, and nothing is impossible.
_SMALL = 1e-40  # Sums are scaled back to 1 only below this, which spares most steps a division.


@compiled
def decode(symbol: int, histories: int) -> tuple[bool, int, int]:
    """The inverse of `sequences.encode`: whether the step is a sequence's first, its history, and 1 if chosen."""
    return symbol >= 2 * histories, symbol // 2 % histories, symbol % 2


@compiled
def fill_steps(matrices: Floats, initial: Floats, transition: Floats, choice: Floats) -> None:
    """Write each symbol's matrix. `choice` is (K, H, 2): not chosen, chosen."""
    width = matrices.shape[1]
    states, histories, _ = choice.shape
    for symbol in range(4 * histories):
        first, history, chosen = decode(symbol, histories)
        for i in range(states):
            for j in range(states):
                move = initial[j] if first else transition[history, i, j]
                matrices[symbol * width + i, j] = max(move * choice[j, history, chosen], FLOOR)


@compiled
def transpose(matrices: Floats, transposed: Floats, count: int) -> None:
    """Write the transposes of the first `count` matrices."""
    width = matrices.shape[1]
    for start in range(0, count * width, width):
        for i in range(width):
            for j in range(width):
                transposed[start + j, i] = matrices[start + i, j]


@compiled
def forward(lanes: Lanes, matrices: Floats, tokens: Ints, alpha: Floats, scale: Floats) -> float:
    """Return the log-likelihood of S interleaved chains, in which step t + S follows step t.

    `alpha` is (T + S, W), and alpha[t + S] becomes proportional to p(state at t | steps up to t). `scale` is
    (T + S,): the factor that each step's alpha was given, and then those that would make the last ones sum to 1.
    """
    strands = len(alpha) - len(tokens)
    loglik = 0.0
    for strand in range(strands):
        for i in range(len(lanes)):
            alpha[strand, i] = i == 0  # Any state will do, since a first symbol's rows are all alike.
    for t in range(len(tokens)):
        belief = times(load(lanes, alpha, t), matrices, tokens[t])
        scale[t] = 1
        if total(belief) < _SMALL:
            loglik += np.log(total(belief))
            scale[t] = 1 / total(belief)
            belief = scaled(belief, scale[t])
        store(alpha, t + strands, belief)
    for t in range(len(tokens), len(alpha)):
        scale[t] = 1 / total(load(lanes, alpha, t))
        loglik -= np.log(scale[t])
    return loglik


@compiled
def backward(
    lanes: Lanes, transposed: Floats, tokens: Ints, alpha: Floats, scale: Floats, beta: Floats, gradient: Floats
) -> None:
    """After `forward`: fill `beta`, and add the log-likelihood's gradient for each matrix to `gradient`.

    alpha[t + S] × beta[t + S] is then p(state at t | all steps).
    """
    strands = len(alpha) - len(tokens)
    for t in range(len(tokens), len(alpha)):
        for i in range(len(lanes)):
            beta[t, i] = scale[t]
    for t in range(len(tokens) - 1, -1, -1):
        future = scaled(load(lanes, beta, t + strands), scale[t])
        add_outer(gradient, tokens[t], load(lanes, alpha, t), future)
        store(beta, t, times(future, transposed, tokens[t]))


@compiled
def multiply_pairs(lanes: Lanes, matrices: Floats, transposed: Floats, pairs: Ints, scale: Floats) -> None:
    """Write the matrices of merged pairs, which end the stack. scale[p] is the factor that pair p's was given."""
    width = len(lanes)
    symbols = len(matrices) // width - len(pairs)
    for pair in range(len(pairs)):
        first, second = pairs[pair, 0], pairs[pair, 1]
        start = (symbols + pair) * width
        size = 0.0
        for i in range(width):
            row = times(load(lanes, matrices, first * width + i), matrices, second)
            store(matrices, start + i, row)
            store(transposed, start + i, times(load(lanes, transposed, second * width + i), transposed, first))
            size += total(row)
        scale[pair] = 1
        if size < _SMALL:
            scale[pair] = 1 / size
            for i in range(start, start + width):
                store(matrices, i, scaled(load(lanes, matrices, i), scale[pair]))
                store(transposed, i, scaled(load(lanes, transposed, i), scale[pair]))


@compiled
def split_pairs(lanes: Lanes, transposed: Floats, pairs: Ints, scale: Floats, gradient: Floats) -> None:
    """Pass each pair's gradient on to its parts, by the chain rule."""
    width = len(lanes)
    symbols = len(transposed) // width - len(pairs)
    for pair in range(len(pairs) - 1, -1, -1):
        first, second = pairs[pair, 0], pairs[pair, 1]
        token = symbols + pair
        for i in range(width):
            left = first * width + i
            right = second * width + i
            share = times(load(lanes, gradient, token * width + i), transposed, second)
            store(gradient, left, plus(load(lanes, gradient, left), scaled(share, scale[pair])))
            share = times(load(lanes, transposed, left), gradient, token)
            store(gradient, right, plus(load(lanes, gradient, right), scaled(share, scale[pair])))


@compiled
def predict(chances: Floats, chain: Ints, alpha: Floats) -> Floats:
    """After `forward`: p(chosen | earlier steps). chances[symbol, i] is p(its choice | state i the step before)."""
    chosen = np.empty(len(chain))
    for t in range(len(chain)):
        if_chosen = chain[t] | 1  # The symbol with the same history, in which the feature is chosen.
        weighted = size = 0.0
        for i in range(chances.shape[1]):
            weighted += alpha[t, i] * chances[if_chosen, i]
            size += alpha[t, i]
        chosen[t] = weighted / size
    return chosen


@compiled
def viterbi(log_steps: Floats, chain: Ints) -> Ints:
    """The likeliest state at each step. `log_steps` is (symbols, K, K); a tie goes to the lower state."""
    states = log_steps.shape[1]
    came_from = np.zeros((len(chain), states), dtype=np.int8)
    score = np.zeros(states)  # Of the best path into each state, relative to the best of all.
    ahead = np.zeros(states)  # The same, one step later.
    for t in range(len(chain)):
        top = -np.inf
        for j in range(states):
            ahead[j] = -np.inf
            for i in range(states):
                candidate = score[i] + log_steps[chain[t], i, j]
                if candidate > ahead[j]:
                    ahead[j] = candidate
                    came_from[t, j] = i
            top = max(top, ahead[j])
        for j in range(states):
            score[j] = ahead[j] - top
    path = np.zeros(len(chain), dtype=np.int8)
    state = int(np.argmax(score))
    for t in range(len(chain) - 1, -1, -1):
        path[t] = state
        state = came_from[t, state]
    return path
