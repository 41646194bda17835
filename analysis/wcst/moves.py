"""How features move between states (Fig. 3b to 3d, Supp. Fig. 5 and 6)."""

from itertools import product

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.model import NAMES
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import AVOID, PERSIST, PREFERRED, RANDOM
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.results import Rows, WcstResults
from ruleshift.analysis.wcst.scored import mean
from ruleshift.analysis.wcst.state_tables import state_table
from ruleshift.core.arrays import Floats, Ints

LEVELS = ("persist", "preferred", "random/avoid")


def transitions(results: WcstResults) -> pd.DataFrame:
    """Compute the probability of each move between states, by history (Eq. 7 and 8, Supp. Fig. 5 and 6).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `history`, `from_state` and `to_state`:

        - `history`: the trial before, as NC-, NC+, C- or C+ (not chosen or chosen, not rewarded or rewarded).
        - `model`: the model's probability of `to_state`, given `from_state` and the history. At a lag above 1, it is
          averaged over the longer histories met.
        - `counted`: the same probability, counted along the Viterbi paths.
        - `reverse`: the counted probability of `from_state`, given `to_state` and the history.
        - `count`: the number of such moves.
    """

    def rows(decoded: Decoded) -> Rows:
        modelled = _modelled_transitions(decoded)
        counts = _count_moves(decoded, decoded.states, len(NAMES))
        forward = _shares(counts, axis=2)
        reverse = _shares(counts, axis=1)
        states = range(decoded.model.states)
        for history, from_state, to_state in product(range(len(HISTORIES)), states, states):
            # The counts are indexed by name, and a model of three states lacks one of the names.
            from_code = decoded.codes[from_state]
            to_code = decoded.codes[to_state]
            yield {
                "history": HISTORIES[history],
                "from_state": NAMES[from_code],
                "to_state": NAMES[to_code],
                "model": modelled[history, from_state, to_state],
                "counted": forward[history, from_code, to_code],
                "reverse": reverse[history, from_code, to_code],
                "count": counts[history, from_code, to_code],
            }

    return state_table(results, rows, ["history", "from_state", "to_state", "model", "counted", "reverse", "count"])


def decision_process(results: WcstResults) -> pd.DataFrame:
    """Count the moves between states with random and avoid as one state, as Fig. 3b draws them.

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `history`, `from_state` and `to_state`:

        - `history`: the trial before, as NC-, NC+, C- or C+.
        - `from_state`, `to_state`: persist, preferred or random/avoid.
        - `probability`: that of `to_state`, given `from_state` and the history.
        - `share`: of all the participant's steps from `from_state`, whatever their history.
        - `count`: the number of such moves.
    """

    def rows(decoded: Decoded) -> Rows:
        levels = np.minimum(decoded.states, RANDOM)
        counts = _count_moves(decoded, levels, len(LEVELS))
        probability = _shares(counts, axis=2)
        share = _shares(counts, axis=(0, 2))
        for move in np.ndindex(counts.shape):
            history, from_level, to_level = move
            yield {
                "history": HISTORIES[history],
                "from_state": LEVELS[from_level],
                "to_state": LEVELS[to_level],
                "probability": probability[move],
                "share": share[move],
                "count": counts[move],
            }

    return state_table(results, rows, ["history", "from_state", "to_state", "probability", "share", "count"])


def indirect_effects(results: WcstResults) -> pd.DataFrame:
    """Compute what feedback does to a preferred feature that was not chosen (Fig. 3c and d).

    After an error it may be promoted to persist. After a reward it may be demoted to random or avoid.

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`) and `history`:

        - `history`: NC- for an error, and NC+ for a reward.
        - `p_moves`: the probability that the feature is promoted or demoted.
        - `p_chosen_moves_too`: when it is, the probability that the chosen feature of its dimension moves the other
          way, if it has room to.
        - `choice_change`: its probability of being chosen on the next trial, minus that of any preferred feature.
    """

    def rows(decoded: Decoded) -> Rows:
        now = decoded.after
        before = decoded.states[now - 1]
        after = decoded.states[now]
        history = decoded.history[now]
        was_chosen = history >= HISTORIES.index("C-")
        was_answered = was_chosen.any(axis=1, keepdims=True)
        same_dimension = decoded.dimension[:, None] == decoded.dimension
        usual_choice = mean(decoded.data.chosen[decoded.states == PREFERRED])

        for name in ("NC-", "NC+"):
            # States are numbered from persist down to avoid, so a promotion lowers the number.
            if name == "NC-":
                moves = after == PERSIST
                moves_other_way = after > before
                has_room = before < AVOID
            else:
                moves = after >= RANDOM
                moves_other_way = after < before
                has_room = before > PERSIST
            # Each product tells every feature about the chosen feature of its dimension.
            chosen_moves_other_way = (was_chosen & moves_other_way) @ same_dimension
            chosen_has_room = (was_chosen & has_room) @ same_dimension

            cases = (before == PREFERRED) & (history == HISTORIES.index(name)) & was_answered
            yield {
                "history": name,
                "p_moves": mean(moves[cases]),
                "p_chosen_moves_too": mean(chosen_moves_other_way[cases & moves & chosen_has_room]),
                "choice_change": mean(decoded.data.chosen[now][cases]) - usual_choice,
            }

    return state_table(results, rows, ["history", "p_moves", "p_chosen_moves_too", "choice_change"])


def _modelled_transitions(decoded: Decoded) -> Floats:
    """(4, K, K): the model's transition probabilities, by the latest trial of the history."""
    model = decoded.model
    if model.lag == 1:
        return model.transition
    visits = np.zeros((len(model.transition), model.states))
    np.add.at(visits, (decoded.data.history[decoded.after], decoded.path[decoded.after - 1]), 1)
    expected_moves = visits[..., None] * model.transition
    # The latest trial is a history's lowest digit, so the first axis here runs over the older trials.
    by_latest_trial = expected_moves.reshape(-1, len(HISTORIES), model.states, model.states).sum(axis=0)
    return _shares(by_latest_trial, axis=2)


def _count_moves(decoded: Decoded, states: Ints, state_count: int) -> Ints:
    """(4, state_count, state_count): the number of moves by history, earlier state and later state."""
    now = decoded.after
    cells = (decoded.history[now] * state_count + states[now - 1]) * state_count + states[now]
    counts = np.bincount(cells.ravel(), minlength=len(HISTORIES) * state_count**2)
    return counts.reshape(len(HISTORIES), state_count, state_count)


def _shares(counts: Ints | Floats, axis: int | tuple[int, ...]) -> Floats:
    """The counts divided by their sum along `axis`, and NaN where that is 0."""
    totals = counts.sum(axis=axis, keepdims=True)
    return np.divide(counts, totals, out=np.full(counts.shape, np.nan), where=totals > 0)
