"""When each epoch and each attempt ended. An end that was not recorded is NaN, and is never guessed."""

import numpy as np
import pandas as pd

from ruleshift.participants.archives.numbers import numbers
from ruleshift.participants.sessions.epochs import END_EPOCH

# The columns that are added here. Their names have a space, so that no column of a log can have the same name.
START_S = "start s"
STOP_S = "stop s"
_FEEDBACK_EPOCHS = ("correct", "incorrect", "no_choice")


def time_epochs(epochs: pd.DataFrame, actions: pd.DataFrame) -> pd.DataFrame:
    """The events file with the column `STOP_S`.

    An epoch lasts until the next row's onset, unless the session was resumed between the two. A kill leaves no `end`
    row, and can cost the last few rows, so the row before a break does not show what was on the screen last.
    """
    if epochs.empty:
        return epochs
    onset_s = numbers(epochs["onset_s"])
    breaks_s = [*_resumes(actions)["time_s"], *onset_s[epochs["epoch"] == "resumed"]]
    breaks_before = pd.Series(np.searchsorted(np.sort(breaks_s), onset_s, side="right"), epochs.index)
    end_is_known = (breaks_before.shift(-1) == breaks_before) & (epochs["epoch"] != END_EPOCH)
    return epochs.assign(**{STOP_S: onset_s.shift(-1).where(end_is_known)})


def time_attempts(attempts: pd.DataFrame, epochs: pd.DataFrame, actions: pd.DataFrame, simulated: bool) -> pd.DataFrame:
    """The log with the columns `feedback_onset_s`, `START_S` and `STOP_S`. `epochs` comes from `time_epochs`.

    An attempt runs from its cross to the end of its last epoch. One that was stopped before its cross was shown has
    neither time. The row that marks a break starts and stops at the moment of resuming.
    """
    attempt = numbers(attempts["attempt"])
    start_s = numbers(attempts["fixation_onset_s"])
    feedback_onset_s = pd.Series(np.nan, attempts.index)
    stop_s = pd.Series(np.nan, attempts.index)
    if simulated:
        # A simulated session has no events file, and nothing comes between its attempts.
        stop_s = start_s.shift(-1)
    elif not epochs.empty:
        timed = epochs.assign(attempt=numbers(epochs["attempt"]), onset_s=numbers(epochs["onset_s"]))
        feedback = timed[timed["epoch"].isin(_FEEDBACK_EPOCHS)].drop_duplicates("attempt")
        feedback_onset_s = attempt.map(feedback.set_index("attempt")["onset_s"])
        last_epochs = timed.drop_duplicates("attempt", keep="last")
        stop_s = attempt.map(last_epochs.set_index("attempt")[STOP_S])
    if not actions.empty:
        resumed_s = attempt.map(_resumes(actions).set_index("attempt")["time_s"])
        start_s = start_s.fillna(resumed_s)
        stop_s = stop_s.fillna(resumed_s)
    return attempts.assign(**{"feedback_onset_s": feedback_onset_s, START_S: start_s, STOP_S: stop_s})


def _resumes(actions: pd.DataFrame) -> pd.DataFrame:
    """The `attempt` and `time_s` of each time that the session was resumed."""
    if actions.empty:
        return pd.DataFrame({"attempt": [], "time_s": []})
    rows = actions[actions["action"] == "resumed"].drop_duplicates("attempt", keep="last")
    return pd.DataFrame({"attempt": numbers(rows["attempt"]), "time_s": numbers(rows["time_s"])})
