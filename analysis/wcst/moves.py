"""How features move between states (Fig. 3b to 3d, Supp. Fig. 5 and 6)."""

from itertools import product

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm import NAMES
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import AVOID, PERSIST, PREFERRED, RANDOM
from ruleshift.analysis.wcst.decoded import Decoded, mean
from ruleshift.analysis.wcst.results import Rows, WcstResults, by_participant
from ruleshift.core.arrays import Floats, Ints

LEVELS = ("persist", "preferred", "random/avoid")


def transitions(results: WcstResults) -> pd.DataFrame:
    """p(`to_state` | `from_state`, `history`) from the `model` and `counted` (Eq. 7), and its `reverse` (Eq. 8)."""

    def rows(own: Decoded) -> Rows:
        counts = _count(own, own.states, len(NAMES))
        forward, reverse = _shares(counts, axis=2), _shares(counts, axis=1)
        for history, (i, old), (j, new) in product(range(4), enumerate(own.codes), enumerate(own.codes)):
            yield {
                "history": HISTORIES[history],
                "from_state": NAMES[old],
                "to_state": NAMES[new],
                "model": own.model.transition[history, i, j] if own.model.lag == 1 else np.nan,
                "counted": forward[history, old, new],
                "reverse": reverse[history, old, new],
                "count": counts[history, old, new],
            }

    return by_participant(results, rows)


def decision_process(results: WcstResults) -> pd.DataFrame:
    """The counted transitions with random and avoid as one state, as drawn in Fig. 3b.

    `share` is of all that participant's steps from `from_state`, whatever their history.
    """

    def rows(own: Decoded) -> Rows:
        counts = _count(own, np.minimum(own.states, RANDOM), len(LEVELS))
        forward, share = _shares(counts, axis=2), _shares(counts, axis=(0, 2))
        for cell in np.ndindex(counts.shape):
            names = {"history": HISTORIES[cell[0]], "from_state": LEVELS[cell[1]], "to_state": LEVELS[cell[2]]}
            yield {**names, "probability": forward[cell], "share": share[cell], "count": counts[cell]}

    return by_participant(results, rows)


def indirect_effects(results: WcstResults) -> pd.DataFrame:
    """What feedback does to a preferred feature that was not chosen.

    After an error (`history` NC-) it may be promoted to persist, and after a reward (NC+) demoted to random or
    avoid: `p_moves`. `p_chosen_moves_too` is how often the chosen feature of its dimension then goes the other way,
    if it can (Fig. 3c). `choice_change` is its chance of being chosen next, less that of any
    preferred feature (Fig. 3d).
    """

    def rows(own: Decoded) -> Rows:
        before, after, history = own.states[own.after - 1], own.states[own.after], own.history[own.after]
        same_dimension, was_chosen = own.dimension[:, None] == own.dimension, history >= 2
        answered = was_chosen.any(axis=1, keepdims=True)
        usual = mean(own.data.chosen[own.states == PREFERRED])
        for name, moves, other_way, can in (
            ("NC-", after == PERSIST, after > before, before < AVOID),
            ("NC+", after >= RANDOM, after < before, before > PERSIST),
        ):
            cases = (before == PREFERRED) & (history == HISTORIES.index(name)) & answered
            yield {
                "history": name,
                "p_moves": mean(moves[cases]),
                "p_chosen_moves_too": mean(
                    ((was_chosen & other_way) @ same_dimension)[cases & moves & ((was_chosen & can) @ same_dimension)]
                ),
                "choice_change": mean(own.data.chosen[own.after][cases]) - usual,
            }

    return by_participant(results, rows)


def _count(own: Decoded, states: Ints, size: int) -> Ints:
    cells = (own.history[own.after] * size + states[own.after - 1]) * size + states[own.after]
    return np.bincount(cells.ravel(), minlength=4 * size * size).reshape(4, size, size)


def _shares(counts: Ints, axis: int | tuple[int, ...]) -> Floats:
    totals = counts.sum(axis=axis, keepdims=True)
    return np.divide(counts, totals, out=np.full(counts.shape, np.nan), where=totals > 0)
