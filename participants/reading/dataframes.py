"""Trials that come as a DataFrame. They are turned into text, and then checked as a file's are."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.checking import WCST_SESSION, WPT_RUN, is_read
from ruleshift.participants.reading.joining import ADDED, checked, main_trials
from ruleshift.participants.reading.other_designs import refuse_other_designs
from ruleshift.participants.reading.recognising import task_of
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.settings_met import VARIED
from ruleshift.participants.storage.parsing import as_typed
from ruleshift.participants.storage.spreadsheets import column_name
from ruleshift.participants.wcst.deck import false_dimensions

_NAME = "The DataFrame"
_WEATHER_VALUES: dict[str, set[object]] = {
    "task": {"simple", "complex"},
    "left_sides": {3, 4, 5, 6, 7},
    "right_sides": {3, 4, 5, 6, 7},
    "weather": {"sun", "rain"},
    "response": {"sun", "rain"},
}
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
    plain = [name for name in frame if name not in cells and pd.api.types.infer_dtype(frame[name]) != "mixed"]
    others = {name: _as_text(frame[name]) for name in plain if frame[name].nunique() <= _FEW}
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


def as_read(trials: pd.DataFrame, task: str, needs: Collection[str] = (), gaps: bool = False) -> pd.DataFrame:
    """For a model's functions, which are called often and on parts of a table.

    A part of what `read_trials` or a simulation gave is taken as it is, if it is still in order and spelt as it was,
    and has the columns that the function `needs`. `gaps` allows trials to be missing. Any other is checked in full.
    """
    features = [trials[name].dtype for name in trials.columns if str(name).startswith("chosen_")]
    was_read = _has_origins(trials) or any(isinstance(kind, pd.CategoricalDtype) for kind in features)
    keys = WCST_SESSION if task == "wcst" else WPT_RUN
    is_whole = all(name in trials for name in (*keys, "trial", *needs))
    if was_read and is_whole and _is_in_order(trials, keys, gaps) and (task == "wcst" or _has_our_words(trials)):
        return trials
    return check_frame(trials, task, [])


def _is_in_order(trials: pd.DataFrame, keys: list[str], gaps: bool) -> bool:
    """Whether each session's rows stand together, with rising trial numbers."""
    if not pd.api.types.is_integer_dtype(trials["trial"]):
        return False
    codes = np.array([pd.factorize(trials[key])[0] for key in keys])
    goes_on = (np.diff(codes) == 0).all(axis=0)
    steps = np.diff(trials["trial"].to_numpy())[goes_on]
    firsts = codes[:, np.flatnonzero(np.append(True, ~goes_on))[: len(trials)]].T.tolist()
    return len(set(map(tuple, firsts))) == len(firsts) and bool((steps > 0 if gaps else steps == 1).all())


def _has_our_words(trials: pd.DataFrame) -> bool:
    return all(
        name in trials and all(map(pd.isna, set(trials[name].to_numpy().tolist()) - values))
        for name, values in _WEATHER_VALUES.items()
    )


def _has_origins(frame: pd.DataFrame) -> bool:
    return "file" in frame and "row" in frame


def _as_text(column: pd.Series) -> pd.Categorical:
    codes, values = pd.factorize(column)
    with_empty = np.array([*map(as_typed, values.tolist()), ""], dtype=object)  # a missing value's code is -1
    text_codes, texts = pd.factorize(with_empty)
    return pd.Categorical.from_codes(text_codes[codes], pd.Index(texts, dtype=object))
