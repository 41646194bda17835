"""Small made-up card-sorting data, and the model's definition worked out path by path."""

from itertools import product

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm import Model


def random_trials(rng, lengths, dimensions=2, features=2, missed=0.1):
    """One participant's random choices in sessions of these lengths. The rule is always a0."""
    sessions = np.repeat(np.arange(len(lengths)), lengths)
    table = pd.DataFrame({"participant": "p", "species": "human", "source": "real", "session": sessions.astype(str)})
    table["trial"] = table.groupby("session").cumcount() + 1
    table["rule"] = "a0"
    answered = rng.random(len(table)) >= missed
    for name in "abcd"[:dimensions]:
        codes = np.where(answered, rng.integers(features, size=len(table)), -1)
        table[f"chosen_{name}"] = pd.Categorical.from_codes(codes, [f"{name}{n}" for n in range(features)])
    return table.assign(correct=(table["chosen_a"] == "a0").astype(int))


def random_model(rng, states, lag=1):
    return Model(
        initial=rng.dirichlet(np.ones(states)),
        transition=rng.dirichlet(np.ones(states), (4**lag, states)),
        choice=rng.random((states, 4**lag)),
    )


def steps_of(session, feature, lag):
    """(history, chosen) for each modelled trial. A feature's name starts with its dimension's, as in a0."""
    chosen = (session[f"chosen_{feature[0]}"] == feature).tolist()
    rewarded = session["correct"].tolist()
    steps = []
    for t in range(lag, len(session)):
        history = sum(4 ** (back - 1) * (2 * chosen[t - back] + rewarded[t - back]) for back in range(1, lag + 1))
        steps.append((history, chosen[t]))
    return steps


def joint(model, steps):
    """p(path, choices) for every path, as an array with an axis a step."""
    table = np.ones((model.states,) * len(steps))
    for path in product(range(model.states), repeat=len(steps)):
        for t, (history, chosen) in enumerate(steps):
            table[path] *= model.transition[history, path[t - 1], path[t]] if t else model.initial[path[t]]
            table[path] *= model.choice[path[t], history] if chosen else 1 - model.choice[path[t], history]
    return table


def marginal(table, *axes):
    """The probabilities of the states at these steps, from the result of `joint`."""
    return table.sum(axis=tuple(set(range(table.ndim)) - set(axes))) / table.sum()
