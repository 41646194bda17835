"""The numbers about a participant's gaze, for any task that was run with a tracker. None is tested between groups."""

import re
from functools import partial

import pandas as pd

from ruleshift.analysis.gaze.tables import ABORTS, describe_sessions, looks_by, quality_by, with_gaze
from ruleshift.analysis.interfaces.measure import Cell, Measure
from ruleshift.analysis.interfaces.results import Results
from ruleshift.participants.reading.reader import Trials

# By a column of `_quality`: the measure's name, unit and meaning. Its ID is like gaze.blinks.
_QUALITY = {
    "lost": ("Lost gaze", "share", "The mean share of a trial without gaze."),
    "blinks": ("Blinks", "per trial", "The mean number of blinks in a trial."),
    "fixation_error_deg": ("Fixation error", "deg", "The median distance from the cross just before the stimulus."),
    "precision_deg": ("Precision of gaze", "deg", "The median RMS step between samples just before the stimulus."),
    "validation_error_deg": ("Validation error", "deg", "The error of a session's last validation, over sessions."),
    "no_fixation": ("Attempts without fixation", "share", "The share of the sessions' attempts with no fixation."),
    "broken_fixation": ("Broken fixations", "share", "The share of the sessions' attempts in which fixation broke."),
    "track_lost": ("Attempts that lost the eye", "share", "The share of the sessions' attempts that lost the eye."),
    "tracker_lost": (
        "Attempts that lost the tracker",
        "share",
        "The share of the sessions' attempts in which the tracker stopped sending.",
    ),
}


def gaze_measures(trials: Trials, results: Results) -> list[Measure]:
    """List the gaze measures of one task's results. There are none if it has no trial with gaze."""
    if with_gaze(results.trials).empty:
        return []
    quality = partial(_quality, trials)
    measures = [
        Measure(f"gaze.{column}", name, unit, Cell(quality, column), meaning=meaning, tested=False)
        for column, (name, unit, meaning) in _QUALITY.items()
    ]
    kinds = results.table(_looks)[["by", "option"]].drop_duplicates()
    return measures + [_looking_time(by, option) for by, option in kinds.itertuples(index=False)]


def _looking_time(by: str, option: str) -> Measure:
    """Its ID is like gaze.look_s.place.left."""
    words = [re.sub(r"\W+", "_", word) for word in (by, option)]
    return Measure(
        ".".join(["gaze", "look_s", *words]),
        f"Looking time by {by}: {option}",
        "s",
        Cell(_looks, "look_s", where={"by": by, "option": option}),
        meaning="The mean time in the gaze window of one such option, from the stimulus to the answer.",
        tested=False,
    )


def _looks(results: Results) -> pd.DataFrame:
    return looks_by(with_gaze(results.trials), results.task, results.condition_keys)


def _quality(trials: Trials, results: Results) -> pd.DataFrame:
    """A row for each participant and condition with gaze.

    Validations and aborted attempts are known for whole sessions, so conditions of one session share them.
    """
    keys = list(results.condition_keys)
    table = with_gaze(results.trials)
    logs = table[[*keys, "file"]].drop_duplicates().reset_index(drop=True)
    logs = logs.join(describe_sessions(trials, logs["file"]))
    trials_by_log = table["file"].astype(str).value_counts()
    logs["attempts"] = logs["file"].astype(str).map(trials_by_log) + logs[list(ABORTS)].sum(axis=1)

    by_condition = logs.groupby(keys, sort=False, observed=True)
    of_sessions = by_condition[list(ABORTS)].sum().div(by_condition["attempts"].sum(), axis=0)
    of_sessions["validation_error_deg"] = by_condition["validation_error_deg"].mean()
    return quality_by(table, keys).rename(columns={"gaze_lost": "lost"}).join(of_sessions, on=keys)
