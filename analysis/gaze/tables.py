"""The quality of gaze data, and where participants looked."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.participants.reading.reader import Trials

ABORTS = ("no_fixation", "broken_fixation", "track_lost", "tracker_lost")
_LOOK_COLUMNS = r"^look\d+_s$"


def gaze_quality(trials: Trials) -> pd.DataFrame:
    """Summarise how well gaze was recorded in each session.

    Parameters
    ----------
    trials : Trials
        What :func:`ruleshift.participants.read_trials` returns.

    Returns
    -------
    pandas.DataFrame
        A row for each session with gaze. It is empty if there is none.

        - ``participant``, ``session``: the session.
        - ``trials``: the number of its main trials with gaze.
        - ``calibrations``: the number of calibrations on record.
        - ``validation_error_deg``: the mean error of the last one's validation, or NaN.
        - ``gaze_lost``: the mean share of a trial without gaze.
        - ``blinks``: the mean number in a trial.
        - ``fixation_error_deg``: the median distance from the cross just before the stimulus.
        - ``precision_deg``: the median RMS step between samples there.
        - ``no_fixation``, ``broken_fixation``, ``track_lost``, ``tracker_lost``: the number of attempts that were
          aborted for each reason.
    """
    tables = tables_with_gaze(trials)
    if not tables:
        return pd.DataFrame()
    table = quality_by(pd.concat(tables.values()), ["participant", "session", "file"])
    sessions = describe_sessions(trials, table.pop("file"))
    table.insert(3, "calibrations", sessions["calibrations"])
    table.insert(4, "validation_error_deg", sessions["validation_error_deg"])
    return table.join(sessions[list(ABORTS)])


def looking_times(trials: Trials) -> pd.DataFrame:
    """Average each participant's time in each option's gaze window, from the stimulus to the answer.

    Where answers are by gaze, the time on the chosen option includes the hold.

    Parameters
    ----------
    trials : Trials
        What :func:`ruleshift.participants.read_trials` returns.

    Returns
    -------
    pandas.DataFrame
        A row for each participant, task and kind of option:

        - ``participant``: the ID.
        - ``task``: the task's name.
        - ``by``: how options are told apart: by their ``place`` on the screen, or by their ``role`` in the trial.
        - ``option``: the task's name for that place or role, such as ``left`` or ``chosen``.
        - ``look_s``: the mean time on one such option in a trial, in seconds.
    """
    parts = []
    for task, table in tables_with_gaze(trials).items():
        looks = looks_by(table, task, ["participant"])
        looks.insert(1, "task", task)
        if len(looks):
            parts.append(looks)
    if not parts:
        return pd.DataFrame(columns=["participant", "task", "by", "option", "look_s"])
    return pd.concat(parts, ignore_index=True)


def tables_with_gaze(trials: Trials) -> dict[str, pd.DataFrame]:
    """Return the trials that have gaze, by task, for the tasks that have any."""
    tables = {task: with_gaze(table) for task, table in trials.tables.items()}
    return {task: table for task, table in tables.items() if len(table)}


def with_gaze(table: pd.DataFrame) -> pd.DataFrame:
    """Keep those of one task's trials that have gaze."""
    if "gaze_lost" not in table:
        return table.iloc[:0]
    return table[table["gaze_lost"].notna()]


def quality_by(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Summarise the quality of trials with gaze, in a row for each combination of the columns `keys`."""
    parts = table.groupby(list(keys), sort=False, observed=True)
    quality = parts.agg(
        trials=("trial", "size"),
        gaze_lost=("gaze_lost", "mean"),
        blinks=("blinks", "mean"),
        fixation_error_deg=("fixation_error_deg", "median"),
        precision_deg=("precision_deg", "median"),
    )
    return quality.reset_index()


def describe_sessions(trials: Trials, files: pd.Series) -> pd.DataFrame:
    """Give each log's `calibrations`, `validation_error_deg` and counts of `ABORTS`, with the index of `files`."""
    records = {str(path): record for path, record in trials.records.items()}
    rows = []
    for file in files.astype(str):
        calibrations = records.get(file, {}).get("calibrations", [])
        last_error_deg = calibrations[-1]["mean_error_deg"] if calibrations else np.nan
        aborts = {outcome: trials.outcomes[file][outcome] for outcome in ABORTS}
        rows.append({"calibrations": len(calibrations), "validation_error_deg": last_error_deg, **aborts})
    return pd.DataFrame(rows, files.index)


def looks_by(table: pd.DataFrame, task: str, keys: Sequence[str]) -> pd.DataFrame:
    """Average one task's looking times: the columns `keys`, and `by`, `option` and `look_s`."""
    looks_s = table.filter(regex=_LOOK_COLUMNS).to_numpy()  # (trials, options)
    options = looks_s.shape[1]
    kinds = TASK_ANALYSES[task].gaze_options(table, options) if options else {}
    rows = []
    for key, part in table[list(keys)].reset_index(drop=True).groupby(list(keys), sort=False, observed=True):
        positions = part.index.to_numpy()
        for (by, option), is_of_kind in kinds.items():
            times_s = looks_s[positions][is_of_kind[positions]]
            if len(times_s):
                rows.append((*key, by, option, times_s.mean()))
    return pd.DataFrame(rows, columns=[*keys, "by", "option", "look_s"])
