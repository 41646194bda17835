"""The peer at its best: dynamax's smoother under jit and vmap, a closed-form M step, and the whole loop in XLA."""

import time

import jax
import jax.numpy as jnp
import numpy as np
from dynamax.hidden_markov_model.inference import hmm_smoother

jax.config.update("jax_enable_x64", True)
TOLERANCE = 1e-4  # nats an iteration
_compiled = {}


def _pad(data):
    """(sequences, steps) arrays of history, chosen, and whether the step is real."""
    bounds = np.flatnonzero(data.first)[1:]
    parts = [np.split(array, bounds) for array in (data.history, data.chosen, np.ones_like(data.chosen))]
    longest = max(map(len, parts[0]))
    arrays = []
    for sessions in parts:
        padded = [np.pad(session.T, ((0, 0), (0, longest - len(session)))) for session in sessions]
        arrays.append(jnp.asarray(np.vstack(padded)))
    return arrays


def _iterate(parameters, history, chosen, real):
    initial, transition, choice = parameters
    histories = len(transition)
    symbol = 2 * history + chosen
    logs = jnp.log(jnp.stack([1 - choice.T, choice.T], axis=1).reshape(2 * histories, -1).clip(1e-300))

    def smooth(sequence_history, logliks):
        return hmm_smoother(initial, None, logliks, lambda t: transition[sequence_history[t + 1]])

    post = jax.vmap(smooth)(history, logs[symbol] * real[..., None])
    ratio = (post.smoothed_probs / post.predicted_probs.clip(1e-300) * real[..., None])[:, 1:]
    moves = (
        jnp.zeros_like(transition).at[history[:, 1:]].add(post.filtered_probs[:, :-1, :, None] * ratio[..., None, :])
    )
    moves = moves * transition + 1e-300
    seen = jnp.zeros_like(logs).at[symbol].add(post.smoothed_probs * real[..., None]).reshape(histories, 2, -1) + 1e-300
    updated = (
        post.initial_probs.mean(axis=0),
        moves / moves.sum(axis=2, keepdims=True),
        (seen[:, 1] / seen.sum(axis=1)).T,
    )
    return updated, post.marginal_loglik.sum()


def _em(parameters, *arrays):
    def step(state):
        parameters, _, latest, iterations = state
        updated, loglik = _iterate(parameters, *arrays)
        return updated, latest, loglik, iterations + 1

    start = parameters, jnp.float64(-2e300), jnp.float64(-1e300), 0
    return jax.lax.while_loop(lambda state: state[2] - state[1] >= TOLERANCE, step, start)[2:]


def fit(data, start):
    """Plain EM from `start`. Returns nats per feature choice, iterations, and seconds without compiling."""
    arguments = tuple(map(jnp.asarray, (start.initial, start.transition, start.choice))), *_pad(data)
    shape = start.choice.shape, arguments[1].shape
    if shape not in _compiled:
        _compiled[shape] = jax.jit(_em).lower(*arguments).compile()
    began = time.perf_counter()
    loglik, iterations = jax.block_until_ready(_compiled[shape](*arguments))
    return float(loglik) / data.chosen.size, int(iterations), time.perf_counter() - began
