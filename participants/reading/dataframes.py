"""Trials that come as a DataFrame. They are turned into text, and then checked as a file's are."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.joining import ADDED, checked, main_trials
from ruleshift.participants.reading.other_designs import refuse_other_designs, refuse_other_designs_of_no_task
from ruleshift.participants.reading.recognising import fits_no_task, fitting_task
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.schema.cells import DATAFRAME, as_cells, as_text, with_origins, with_plain_names
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.settings_met import VARIED

_FEW_VALUES = 20  # A column with more does not hold cues, rules or rewards.


def check_frame(frame: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    """The checked trial table. Errors name a row by its position from 0, or by the `file` and `row` that it has."""
    if frame.empty:
        return frame
    schema = SCHEMAS[task]
    frame = with_plain_names(frame, schema.reads)
    cells = as_cells(frame, schema.reads)
    if schema.missing(frame.columns):
        if not fitting_task(frame.columns, DATAFRAME, []):
            refuse_other_designs_of_no_task(_with_telling_columns(cells, frame), DATAFRAME)
            raise fits_no_task(frame.columns, DATAFRAME)
        raise no_trials_of(task)
    refuse_other_designs(_with_telling_columns(cells, frame), DATAFRAME, task)

    cells = with_origins(schema.without_false_columns(cells, DATAFRAME, notes), frame)
    cells["participant"] = cells["participant"].map(tidy_id).astype(object)
    if VARIED in frame:
        cells[VARIED] = frame[VARIED]
    cells = main_trials(cells, task, notes)
    if cells.empty:
        return pd.DataFrame()
    extra = [name for name in frame.columns if not schema.reads(name) and name not in ADDED]
    return checked(cells, schema, notes, frame[extra])


def as_read(trials: pd.DataFrame, task: str, needs: Collection[str] = (), gaps: bool = False) -> pd.DataFrame:
    """The checked table, quickly, for a model's functions, which are called often and on parts of a table.

    A part of what `read_trials` or a simulation gave is taken as it is, if it is still in order and spelt as it was,
    and has the columns that the function `needs`. `gaps` allows trials to be missing. Any other is checked in full.
    """
    schema = SCHEMAS[task]
    has_all_columns = all(name in trials for name in (*schema.run_keys, "trial", *needs))
    if has_all_columns and schema.is_as_checked(trials) and _is_in_order(trials, schema.run_keys, gaps):
        return trials
    return check_frame(trials, task, [])


def no_trials_of(task: str) -> RuleshiftError:
    """The error for data that were to hold this task."""
    return RuleshiftError(f"These data have no {task.upper()} trials.")


def _with_telling_columns(cells: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """The cells, with the text of the frame's other columns that could show it to be of another design."""
    telling = {}
    for name, column in frame.items():
        if name in cells or pd.api.types.infer_dtype(column) == "mixed":  # Such a column may hold lists.
            continue
        if column.nunique() <= _FEW_VALUES:
            telling[name] = as_text(column)
    return cells.assign(**telling)


def _is_in_order(trials: pd.DataFrame, run_keys: Sequence[str], gaps: bool) -> bool:
    """Whether each run's rows stand together, with rising trial numbers."""
    if not pd.api.types.is_integer_dtype(trials["trial"]):
        return False
    codes = np.array([pd.factorize(trials[key])[0] for key in run_keys])  # keys x trials
    starts_a_run = np.ones(len(trials), dtype=bool)
    starts_a_run[1:] = np.diff(codes).any(axis=0)
    runs = [tuple(run) for run in codes[:, starts_a_run].T.tolist()]
    if len(set(runs)) < len(runs):  # A run goes on after another one.
        return False
    steps = np.diff(trials["trial"].to_numpy())[~starts_a_run[1:]]
    return bool((steps > 0).all() if gaps else (steps == 1).all())
