"""Cells are a table's values as text. Files and DataFrames both become cells, so the same checks serve both."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import as_typed, convert
from ruleshift.participants.storage.spreadsheets import column_name

DATAFRAME = "The DataFrame"
"""What a message calls a table that came from no file."""


def with_plain_names(frame: pd.DataFrame, is_read: Callable[[str], bool]) -> pd.DataFrame:
    """The frame with its named index levels as columns, and its columns spelt as those of a file are."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(levels).reset_index(drop=True)
    frame = frame.rename(columns=lambda name: column_name(str(name)))
    is_repeated = frame.columns.duplicated()
    for name in frame.columns[is_repeated]:
        if is_read(name):
            raise RuleshiftError(f"{DATAFRAME}: the column {name} appears twice.")
    return frame.loc[:, ~is_repeated]


def as_cells(frame: pd.DataFrame, is_read: Callable[[str], bool]) -> pd.DataFrame:
    """The columns that are read, and any group, as text."""
    return pd.DataFrame({name: as_text(frame[name]) for name in frame.columns if is_read(name) or name == "group"})


def as_text(column: pd.Series) -> pd.Categorical:
    """The values as a file would hold them."""
    codes, values = pd.factorize(column)
    texts = [as_typed(value) for value in values.tolist()]
    texts.append("")  # A missing value has the code -1, and so gets the last text.
    text_codes, distinct_texts = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(text_codes[codes], pd.Index(distinct_texts, dtype=object))


def has_origins(frame: pd.DataFrame) -> bool:
    """Whether each row says where it came from, as it does once it has been read."""
    return "file" in frame and "row" in frame


def with_origins(cells: pd.DataFrame, frame: pd.DataFrame) -> pd.DataFrame:
    """A frame's cells with each row's session, agent, file and row. A row from no file is known by its position."""
    was_read = has_origins(frame)
    return cells.assign(
        session=cells.get("session", "1"),
        agent=frame["agent"].astype(object) if "agent" in frame else None,
        file=frame["file"] if was_read else DATAFRAME,
        row=frame["row"] if was_read else frame.index,
    )


def main_rows(cells: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    """The rows that are main trials, each with its `source`: real, pilot or simulated."""
    trial = _words(cells, "trial")
    is_practice = _words(cells, "phase") == "practice"
    is_break = _words(cells, "outcome") == "resumed"
    is_aborted = trial.isna() & ~is_practice & ~is_break & (cells["participant"] != "")
    if is_practice.any() or is_aborted.any():
        notes.append(
            f"Set aside from the {task.upper()} data: {is_practice.sum()} practice trials, and "
            f"{is_aborted.sum()} aborted attempts or other rows without a trial number."
        )
    is_repeated_header = trial == "trial"
    cells = cells[trial.notna() & ~is_practice & ~is_repeated_header].copy()
    source = _words(cells, "source")
    cells["source"] = source.where(source.isin(["pilot", "simulated"]), "real")
    return cells


def _words(cells: pd.DataFrame, column: str) -> pd.Series:
    return convert(cells, column, str, "any text", optional=True)
