"""How well the model accounts for choices, and what its states do (Fig. 2c and 3a, Supp. Fig. 2b and 4)."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm.model import NAMES
from ruleshift.analysis.iohmm.objects import Given, Layouts, fit_object_choice
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import AVOID
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.results import Rows, WcstResults
from ruleshift.analysis.wcst.scored import mean
from ruleshift.analysis.wcst.state_tables import state_table
from ruleshift.core.arrays import Floats

_FEWEST_CHOICES = 100  # The object-choice model has 16 parameters, and is scored on the trials that it was fitted to.
_SESSIONS_AT_ONCE = 50  # Smoothing more at once would take too much memory.
_GIVEN: tuple[Given, ...] = ("history", "states")
_POSTERIOR_LEVELS = np.arange(21) / 20


def chosen_card(results: WcstResults) -> pd.DataFrame:
    """Compute the probability that the model of cards (Eq. 3) gives the chosen card, through a block (Fig. 2c).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants with fewer than 100 choices among known cards are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `given` and `percentile`:

        - `given`: "history" for predictions from earlier trials, or "states" for those from the Viterbi states.
        - `percentile`: the place in a kept block, from 5 to 95. It is empty in the row for all trials.
        - `p_chosen`: the mean probability of the chosen card.
        - `chance`: one over the number of cards.
    """

    def rows(decoded: Decoded) -> Rows:
        scored_trials = Layouts.of(decoded.data).rows
        if len(scored_trials) < _FEWEST_CHOICES:
            return
        for given in _GIVEN:
            fitted = fit_object_choice(decoded.model, decoded.data, given)
            p_chosen = np.full(len(decoded.block), np.nan)
            p_chosen[scored_trials] = fitted.predict(decoded.data)["chosen"]
            overall = (np.nan, mean(p_chosen[scored_trials]))
            for percentile, value in [overall, *decoded.by_percentile(p_chosen)]:
                yield {"given": given, "percentile": percentile, "p_chosen": value, "chance": 1 / decoded.data.cards}

    return state_table(results, rows, ["given", "percentile", "p_chosen", "chance"], named=False)


def state_confidence(results: WcstResults) -> pd.DataFrame:
    """Compute the distribution of the posterior probability of each Viterbi state (Supp. Fig. 2b).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `state` and `posterior`:

        - `posterior`: a probability, from 0 to 1 in steps of 0.05.
        - `cumulative_share`: of the times that a feature was put in the state, the share in which that state's
          posterior probability was at most `posterior`.
    """

    def rows(decoded: Decoded) -> Rows:
        posterior = _posterior_of_viterbi_state(decoded)
        for code, state in enumerate(NAMES):
            in_state = posterior[decoded.states == code]
            for level in _POSTERIOR_LEVELS:
                yield {"state": state, "posterior": level, "cumulative_share": mean(in_state <= level)}

    return state_table(results, rows, ["state", "posterior", "cumulative_share"])


def choice_by_state(results: WcstResults) -> pd.DataFrame:
    """Compute the probability that a feature is chosen in each state (Eq. 6, Fig. 3a).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`) and `state`:

        - `model`: the model's choice probability, averaged over the histories met in the state.
        - `counted`: the share of the times in the state on which the feature was chosen.
        - `beside_explored`: for avoid only, the share of those times on which another feature of the same dimension
          was under exploration (Supp. Fig. 4c).
    """

    def rows(decoded: Decoded) -> Rows:
        modelled = decoded.model.choice[decoded.path, decoded.data.history]
        are_neighbours = decoded.dimension[:, None] == decoded.dimension
        np.fill_diagonal(are_neighbours, False)
        neighbour_is_explored = decoded.explored @ are_neighbours
        for code, state in enumerate(NAMES):
            in_state = decoded.states == code
            yield {
                "state": state,
                "model": mean(modelled[in_state]),
                "counted": mean(decoded.data.chosen[in_state]),
                "beside_explored": mean(neighbour_is_explored[in_state]) if code == AVOID else np.nan,
            }

    return state_table(results, rows, ["state", "model", "counted", "beside_explored"])


def choice_by_history(results: WcstResults) -> pd.DataFrame:
    """Compute the probability that a feature is chosen, by state and history (Eq. 4 and 5, Supp. Fig. 4a and b).

    Parameters
    ----------
    results : WcstResults
        What `analyze_wcst` returns. Participants whose states have no names are left out.

    Returns
    -------
    pandas.DataFrame
        A row for each `participant` (with their `group`), `state` and `history`:

        - `history`: the trial before, as NC-, NC+, C- or C+ (not chosen or chosen, not rewarded or rewarded).
        - `model`: the model's choice probability. At a lag above 1, it is averaged over the longer histories met.
        - `counted`: the share of such cases in which the feature was chosen.
        - `p_history`: the share of the times in the state that had this history.
    """

    def rows(decoded: Decoded) -> Rows:
        model = decoded.model
        for state, code in enumerate(decoded.codes):
            in_state = decoded.states == code
            latest_trial = decoded.history[in_state]
            chosen = decoded.data.chosen[in_state]
            for history, name in enumerate(HISTORIES):
                cases = latest_trial == history
                if model.lag == 1:
                    modelled = model.choice[state, history]
                else:
                    whole_histories = decoded.data.history[in_state][cases]
                    modelled = mean(model.choice[state, whole_histories])
                yield {
                    "state": NAMES[code],
                    "history": name,
                    "model": modelled,
                    "counted": mean(chosen[cases]),
                    "p_history": mean(cases),
                }

    return state_table(results, rows, ["state", "history", "model", "counted", "p_history"])


def _posterior_of_viterbi_state(decoded: Decoded) -> Floats:
    """(T, F): the probability, given the whole session, of the state that the Viterbi path has."""
    trial_count, feature_count = decoded.path.shape
    session_starts = np.flatnonzero(decoded.data.first)
    cuts = session_starts[_SESSIONS_AT_ONCE::_SESSIONS_AT_ONCE]
    posterior = np.empty((trial_count, feature_count))
    for part in np.split(np.arange(trial_count), cuts):
        smoothed = decoded.model.smooth(decoded.data.take(part)).to_numpy()
        by_state = smoothed.reshape(len(part), feature_count, decoded.model.states)
        posterior[part] = np.take_along_axis(by_state, decoded.path[part, :, None], axis=2)[..., 0]
    return posterior
