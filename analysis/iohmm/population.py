"""Fitting participants: by default so that states mean the same in everyone, or by the paper's procedure.

The likelihood has many near-equal optima whose states differ in kind. So a species is first fitted as one, under a
prior centred on the built-in model, and each participant then under a prior centred on that pooled model.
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

PSEUDO_COUNTS = 20
BLEND = 0.3  # of the ordered start in the anchor, which leaves room for people unlike the built-in model's
_ORDERED_PSEUDO_COUNTS = 1  # keeps a pooled model off zeros, which no participant's fit could leave
MAX_RESTARTS = 1000


@cache
def builtin_models() -> dict[str, Model]:
    """For each species, the pooled fit to the public data of Goudar et al.: five people, or one monkey."""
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
    """One participant's model. To compare participants, fit them together with `fit_participants`.

    With `restarts`, this is the paper's procedure: the best of that many random starts. With `start`, it is the
    optimum nearest that model, whose size then holds. `converged` is false if `max_iterations` ran out.
    """
    if not 0 <= restarts <= MAX_RESTARTS:
        raise RuleshiftError(f"restarts is {restarts}; expected 0 to {MAX_RESTARTS}.")
    data = start.sequences(trials) if start else trials if isinstance(trials, Sequences) else Sequences.of(trials, lag)
    if not (start or restarts):
        return _fit_member(data, _centre([data], states), max_iterations)
    rng = random_stream(seed, data.participant)
    starts = [start] if start else [random_start(states, data.lag, rng) for _ in range(restarts)]
    best = max(climb_each(data, starts, max_iterations), key=lambda model: model.score(data))
    return name_states(sort_states(best, [data]), data)


def fit_participants(
    trials: pd.DataFrame,
    states: int = 4,
    lag: int = 1,
    *,
    restarts: int = 0,
    seed: int = 0,
    progress: Progress = silent,
) -> dict[str, Model]:
    """Each participant's model. With `restarts`, each is fitted alone, as in `fit`.

    Pools are species, blind to any other grouping, except that simulated agents are not pooled with the living.
    """
    trials = as_read(trials, "wcst", needs=["source"], gaps=True)
    data = {name: Sequences.of(own, lag) for name, own in trials.groupby("participant", sort=False)}
    if restarts:
        return {name: fit(data[name], states, restarts=restarts, seed=seed) for name in progress("Fitting")(list(data))}
    people = trials.drop_duplicates("participant")
    pools = people.groupby(
        ["species", people["source"] == "simulated", people["participant"].map(lambda name: data[name].chance)]
    )
    centres: dict[str, Model] = {}
    for _, pool in progress("Pooling")(list(pools["participant"])):
        centres |= dict.fromkeys(pool, _centre([data[name] for name in pool], states))
    return {name: _fit_member(data[name], centres[name]) for name in progress("Fitting")(list(data))}


def fit_pool(data: Sequence[Sequences], states: int = 4, anchor: Model | None = None) -> Model:
    """One model for these participants together, from the ordered start or held near an `anchor`."""
    start = ordered_start(states, data[0].lag, data[0].chance)
    if anchor is None:
        return sort_states(climb(prepare(data), start, _ORDERED_PSEUDO_COUNTS), data)
    start = Model(*((1 - BLEND) * getattr(anchor, table) + BLEND * getattr(start, table) for table in TABLES))
    return climb(prepare(data), start, PSEUDO_COUNTS)


def _centre(pool: Sequence[Sequences], states: int) -> Model:
    like_the_papers = (states, pool[0].lag, pool[0].chance) == (4, 1, 0.25)
    return fit_pool(
        [attentive(member) for member in pool], states, builtin_models()[pool[0].species] if like_the_papers else None
    )


def _fit_member(data: Sequences, centre: Model, max_iterations: int = MAX_ITERATIONS) -> Model:
    data = attentive(data)
    return name_states(climb(prepare([data]), centre, PSEUDO_COUNTS, max_iterations), data)


def attentive(data: Sequences) -> Sequences:
    """Without long runs of missed trials, which would take over a state, and in a pool everyone's."""
    return data.take(np.flatnonzero(~data.lapsed)) if data.lapsed.any() else data
