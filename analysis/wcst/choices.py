"""How well the model accounts for choices, and what its states do (Fig. 2c and 3a, Supp. Fig. 2b and 4)."""

import numpy as np
import pandas as pd

from ruleshift.analysis.iohmm import NAMES, fit_object_choice
from ruleshift.analysis.iohmm.objects import Given, Layouts
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.categories import AVOID
from ruleshift.analysis.wcst.decoded import Decoded, mean
from ruleshift.analysis.wcst.results import Rows, WcstResults, by_participant

_FEWEST_CHOICES = 100  # the object-choice model has 16 parameters, and is scored on the trials that it was fitted to
_SESSIONS_AT_ONCE = 50  # to bound memory
_GIVEN: tuple[Given, ...] = ("history", "states")


def chosen_card(results: WcstResults) -> pd.DataFrame:
    """The probability that Eq. 3 gives the chosen card, by `percentile` of the block (Fig. 2c).

    It is `given` the history alone, or the Viterbi states. The row without a percentile is for all trials.
    """

    def rows(own: Decoded) -> Rows:
        if len(trials := Layouts.of(own.data).rows) >= _FEWEST_CHOICES:
            for given in _GIVEN:
                chances = np.full(len(own.block), np.nan)
                chances[trials] = fit_object_choice(own.model, own.data, given).predict(own.data)["chosen"]
                for percentile, value in [(np.nan, mean(chances[trials])), *own.by_percentile(chances)]:
                    yield {"given": given, "percentile": percentile, "p_chosen": value, "chance": 1 / own.data.cards}

    return by_participant(results, rows, named=False)


def state_confidence(results: WcstResults) -> pd.DataFrame:
    """The share of each Viterbi `state` whose posterior probability is at most `posterior` (Supp. Fig. 2b)."""

    def rows(own: Decoded) -> Rows:
        posterior, starts = np.empty(own.path.shape), np.flatnonzero(own.data.first)
        for part in np.split(np.arange(len(posterior)), starts[_SESSIONS_AT_ONCE::_SESSIONS_AT_ONCE]):
            smoothed = own.model.smooth(own.data.take(part)).to_numpy().reshape(*own.path[part].shape, own.model.states)
            posterior[part] = np.take_along_axis(smoothed, own.path[part, :, None], axis=2)[..., 0]
        for code, state in enumerate(NAMES):
            values = posterior[own.states == code]
            for level in np.arange(21) / 20:
                yield {"state": state, "posterior": level, "cumulative_share": mean(values <= level)}

    return by_participant(results, rows)


def choice_by_state(results: WcstResults) -> pd.DataFrame:
    """p(chosen | `state`), from the `model` and `counted` (Eq. 6, Fig. 3a).

    `beside_explored` is how often another feature of the same dimension is under exploration (Supp. Fig. 4c).
    """

    def rows(own: Decoded) -> Rows:
        modelled = own.model.choice[own.path, own.data.history]
        neighbours = (own.dimension[:, None] == own.dimension) & ~np.eye(len(own.dimension), dtype=bool)
        beside = own.explored @ neighbours
        for code, state in enumerate(NAMES):
            there = own.states == code
            yield {
                "state": state,
                "model": mean(modelled[there]),
                "counted": mean(own.data.chosen[there]),
                "beside_explored": mean(beside[there]) if code == AVOID else np.nan,
            }

    return by_participant(results, rows)


def choice_by_history(results: WcstResults) -> pd.DataFrame:
    """p(chosen | `state`, `history`) from the `model` and `counted` (Eq. 5), and `p_history` in that state (Eq. 4).

    Supp. Fig. 4a and b. A model with a longer lag has no one value for a history, so its column is empty.
    """

    def rows(own: Decoded) -> Rows:
        for index, code in enumerate(own.codes):
            in_state = own.states == code
            histories, chosen = own.history[in_state], own.data.chosen[in_state]
            for history, name in enumerate(HISTORIES):
                yield {
                    "state": NAMES[code],
                    "history": name,
                    "model": own.model.choice[index, history] if own.model.lag == 1 else np.nan,
                    "counted": mean(chosen[histories == history]),
                    "p_history": mean(histories == history),
                }

    return by_participant(results, rows)
