"""The default fit, whose states mean the same in every participant.

The likelihood has many near-equal optima whose states differ in kind. So a species is first fitted as one, from
an ordered start, and each participant then from that model, under a prior centred on it.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from ruleshift.analysis.iohmm.fitting import climb, ordered_start, prepare
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.iohmm.naming import name_states, sort_states
from ruleshift.analysis.iohmm.sequences import Sequences
from ruleshift.analysis.iohmm.storage import load_models

POOL_PSEUDO_COUNTS = 1  # keeps the pooled model off zeros, which no participant's fit could leave
PSEUDO_COUNTS = 20
SMALL_POOL = 1000  # trials; with fewer, the ordered start often finds no preferred state


@cache
def builtin_model(species: str) -> Model:
    """The pooled fit to the public data of Goudar et al.: five people, or one monkey."""
    return load_models(Path(__file__).with_name("builtin.json"))[species]


def fit_pool(data: Sequence[Sequences]) -> Model:
    """One model for these participants together."""
    return sort_states(climb(prepare(data), ordered_start(), pseudo_counts=POOL_PSEUDO_COUNTS), data)


def fit_participants(
    trials: pd.DataFrame, progress: Callable[[Sequence[str]], Iterable[str]] = iter
) -> dict[str, Model]:
    """Each participant's four-state, lag-1 model.

    Pools are species, blind to any other grouping, except that simulated agents are not pooled with the living.
    """
    data = {name: Sequences.of(own) for name, own in trials.groupby("participant", sort=False)}
    people = trials.drop_duplicates("participant")
    centres: dict[str, Model] = {}
    for (species, _), pool in people.groupby(["species", people["source"] == "simulated"]):
        members = [data[name] for name in pool["participant"]]
        small = sum(len(member.first) for member in members) < SMALL_POOL
        centres |= dict.fromkeys(pool["participant"], builtin_model(species) if small else fit_pool(members))
    return {
        name: name_states(climb(prepare([data[name]]), centres[name], pseudo_counts=PSEUDO_COUNTS), data[name])
        for name in progress(list(data))
    }
