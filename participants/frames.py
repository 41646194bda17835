"""Trials that come as a DataFrame. They are turned into text, and then checked as a file's are."""

import numpy as np
import pandas as pd

from ruleshift.participants.cells import as_typed
from ruleshift.participants.deck import false_dimensions
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import tidy_id
from ruleshift.participants.joining import ADDED, checked, main_trials
from ruleshift.participants.other_designs import refuse_other_designs
from ruleshift.participants.settings_met import VARIED
from ruleshift.participants.sheet import column_name
from ruleshift.participants.table import is_read, task_of

_NAME = "The DataFrame"
_FEW = 20  # values, in a column that could hold cues, rules or rewards


def check_frame(frame: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    """The checked trial table. Errors name a row by its position from 0, or by the `file` and `row` that it has."""
    if frame.empty:
        return frame
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels).rename(columns=lambda name: column_name(str(name))).reset_index(drop=True)
    if twice := [name for name in frame.columns[frame.columns.duplicated()] if is_read(name)]:
        raise RuleshiftError(f"{_NAME}: the column {twice[0]} appears twice.")
    frame = frame.loc[:, ~frame.columns.duplicated()]
    cells = pd.DataFrame({name: _as_text(frame[name]) for name in frame if is_read(name) or name == "group"})
    others = {name: _as_text(frame[name]) for name in frame if name not in cells and frame[name].nunique() <= _FEW}
    refuse_other_designs(cells.assign(**others), _NAME)
    if task_of(cells.columns, _NAME) != task:
        raise RuleshiftError(f"These data have no {task.upper()} trials.")
    if task == "wcst":
        cells = cells.drop(columns=false_dimensions(cells))

    was_read = _has_origins(frame)
    cells = cells.assign(
        participant=cells["participant"].map(tidy_id).astype(object),
        session=cells.get("session", "1"),
        agent=frame["agent"].astype(object) if "agent" in frame else None,
        file=frame["file"] if was_read else _NAME,
        row=frame["row"] if was_read else frame.index,
        **frame.filter([VARIED]),
    )
    cells = main_trials(cells, task, notes)
    extra = frame[[name for name in frame if not is_read(name) and name not in ADDED]]
    return checked(cells, task, notes, extra) if len(cells) else pd.DataFrame()


def as_read(trials: pd.DataFrame, task: str) -> pd.DataFrame:
    """For a model's functions, which are called often and on parts of a table.

    Any part of what `read_trials` or a simulation gave is taken as it is. Another DataFrame is checked first.
    """
    if _has_origins(trials):
        return trials
    has_features = any(isinstance(trials[name].dtype, pd.CategoricalDtype) for name in trials.filter(like="chosen_"))
    return trials if has_features else check_frame(trials, task, [])


def _has_origins(frame: pd.DataFrame) -> bool:
    return "file" in frame and "row" in frame


def _as_text(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    text_codes, texts = pd.factorize(
        np.array([*map(as_typed, values.tolist()), ""], dtype=object)
    )  # the code -1 is missing
    return pd.Categorical.from_codes(text_codes[codes], pd.Index(texts, dtype=object))
