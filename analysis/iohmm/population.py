"""Fitting participants: by default so that states mean the same in everyone, or by the paper's procedure.

The likelihood has many near-equal optima whose states differ in kind. So a species is first fitted as one pool, and
each participant then under a prior centred on that pooled model.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.fitting import MAX_ITERATIONS, climb, climb_each, ordered_start, prepare, random_start
from ruleshift.analysis.iohmm.model import TABLES, Data, Model
from ruleshift.analysis.iohmm.naming import name_states, sort_states
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.iohmm.storage import load_models
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.progress import Progress, silent
from ruleshift.core.seeds import random_stream
from ruleshift.participants.reading.dataframes import as_read

PAPER_STATES = 4
PAPER_LAG = 1
PAPER_CHANCE = 0.25  # Each dimension has four features.

PSEUDO_COUNTS = 20  # The weight of a prior, for each row of the model's tables.
BLEND = 0.3  # The ordered start's share in the pool's prior. It leaves room for people unlike the built-in model's.
MAX_RESTARTS = 1000
_ORDERED_PSEUDO_COUNTS = 1  # Keeps a pooled model's probabilities above zero, which no participant's fit could leave.


@cache
def builtin_models() -> dict[str, Model]:
    """Get the pooled fits to the public data of Goudar et al., with four states and lag 1.

    Returns
    -------
    dict of str to Model
        The model of five people under "human", and that of one monkey under "monkey".
    """
    return load_models(Path(__file__).with_name("builtin.json"))


def fit(
    trials: Data,
    states: int = 4,
    lag: int = 1,
    *,
    restarts: int = 0,
    seed: int = 0,
    start: Model | None = None,
    max_iterations: int = MAX_ITERATIONS,
) -> Model:
    """Fit one participant's model.

    By default this is `fit_participants` with a pool of one. To compare participants, fit them together with that.

    Parameters
    ----------
    trials : pandas.DataFrame or Sequences
        One participant's card-sorting trials, or a sample from `Model.sample`.
    states : int
        The number of hidden states, from 1 to 8.
    lag : int
        The number of earlier trials that make up a history, from 1 to 5. A sample keeps its own lag.
    restarts : int
        If above 0, follow the paper's procedure: keep the best of this many random starts, up to 1,000.
    seed : int
        Fixes the random starts.
    start : Model, optional
        Climb from this model to the nearest optimum. Its size takes the place of `states` and `lag`.
    max_iterations : int
        The most EM iterations for the participant's fit from one start. If they run out, `converged` is false.

    Returns
    -------
    Model
        The fit. Its states have names only if their choice probabilities support them.
    """
    if not 0 <= restarts <= MAX_RESTARTS:
        raise RuleshiftError(f"restarts is {restarts}; expected 0 to {MAX_RESTARTS}.")
    if start is not None:
        return _best_fit(start.sequences(trials), [start], max_iterations)
    data = trials if isinstance(trials, Sequences) else Sequences.of(trials, lag)
    if restarts:
        rng = random_stream(seed, data.participant)
        starts = [random_start(states, data.lag, rng) for _ in range(restarts)]
        return _best_fit(data, starts, max_iterations)
    return _fit_member(data, _pooled_model([data], states), max_iterations)


def fit_participants(
    trials: pd.DataFrame,
    states: int = 4,
    lag: int = 1,
    *,
    restarts: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, Model]:
    """Fit a model to each participant, with states that mean the same in everyone of a species.

    Each species is fitted as one pool, blind to any other grouping, and each participant is then fitted under a prior
    centred on the pooled model. Simulated and real participants form separate pools. With four states and lag 1,
    the built-in model guides the pooled fit. At any other size, it starts from ordered states.

    Parameters
    ----------
    trials : pandas.DataFrame
        Card-sorting trials, as in ``read_trials(...).wcst``.
    states : int
        The number of hidden states, from 1 to 8.
    lag : int
        The number of earlier trials that make up a history, from 1 to 5.
    restarts : int
        If above 0, fit each participant alone, and keep the best of this many random starts, as the paper did.
    seed : int
        Fixes the random starts of `restarts`.
    progress : callable
        Shows how far the work has come. By default nothing is shown.

    Returns
    -------
    dict of str to Model
        Each participant's model. Its states have names only if there are three or four, and their choice
        probabilities support the names.
    """
    trials = as_read(trials, "wcst", needs=["source"], gaps=True)
    data = {name: Sequences.of(rows, lag) for name, rows in trials.groupby("participant", sort=False)}
    names = list(data)
    if restarts:
        return {name: fit(data[name], states, restarts=restarts, seed=seed) for name in progress("Fitting")(names)}

    people = trials.drop_duplicates("participant")
    is_simulated = people["source"] == "simulated"
    chance = people["participant"].map(lambda name: data[name].chance)
    pools = people.groupby(["species", is_simulated, chance])["participant"]
    centres: dict[str, Model] = {}
    for _, members in progress("Pooling")(list(pools)):
        pooled = _pooled_model([data[name] for name in members], states)
        centres |= dict.fromkeys(members, pooled)
    return {name: _fit_member(data[name], centres[name]) for name in progress("Fitting")(names)}


def is_paper_size(states: int, lag: int) -> bool:
    """Whether a model has the size of the built-in models."""
    return states == PAPER_STATES and lag == PAPER_LAG


def fit_pool(data: Sequence[Sequences], states: int = 4) -> Model:
    """One model for these participants together, which owes nothing to the built-in models.

    Random starts can reach a likelier optimum, but its states seldom earn names.
    """
    ordered = ordered_start(states, data[0].lag, data[0].chance)
    return sort_states(climb(prepare(data), ordered, _ORDERED_PSEUDO_COUNTS), data)


def attentive(data: Sequences) -> Sequences:
    """The trials without long runs of missed ones. Those would take over a state, and in a pool everyone's."""
    if not data.lapsed.any():
        return data
    return data.take(np.flatnonzero(~data.lapsed))


def _pooled_model(members: Sequence[Sequences], states: int) -> Model:
    """The centre of each member's prior. The built-in model guides it, where it has the same size and deck."""
    data = [attentive(member) for member in members]
    if not is_paper_size(states, data[0].lag) or data[0].chance != PAPER_CHANCE:
        return fit_pool(data, states)
    builtin = builtin_models()[data[0].species]
    ordered = ordered_start(states, PAPER_LAG, PAPER_CHANCE)
    blended = [(1 - BLEND) * getattr(builtin, table) + BLEND * getattr(ordered, table) for table in TABLES]
    return climb(prepare(data), Model(*blended), PSEUDO_COUNTS)


def _fit_member(data: Sequences, centre: Model, max_iterations: int = MAX_ITERATIONS) -> Model:
    data = attentive(data)
    model = climb(prepare([data]), centre, PSEUDO_COUNTS, max_iterations)
    return name_states(model, data)


def _best_fit(data: Sequences, starts: Sequence[Model], max_iterations: int) -> Model:
    fits = climb_each(data, starts, max_iterations)
    best = max(fits, key=lambda model: model.score(data))
    return name_states(sort_states(best, [data]), data)
