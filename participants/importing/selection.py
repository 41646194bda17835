"""From one of their tables to its trials, under our column names and with our values."""

import re
from typing import NamedTuple

import pandas as pd

from ruleshift.participants.importing.cells import is_empty, marks_a_trial, plain_cells
from ruleshift.participants.importing.importers import importer_for
from ruleshift.participants.importing.maps import ANY, FILE, SHEET, Map
from ruleshift.participants.importing.sources import Source
from ruleshift.participants.storage.parsing import convert, number, plain

_UNCLEAR_NUMBER = re.compile(r"[1-9]\d?([.,])\d{3}")  # In 1,250 or 1.250, the mark may separate thousands.


class Selection(NamedTuple):
    """One of their tables, and its trials as text under our column names, indexed by row number."""

    source: Source
    trials: pd.DataFrame


def select_trials(source: Source, mapping: Map, notes: list[str]) -> pd.DataFrame:
    """The rows that are trials, in order, as text. They keep their row numbers as the index."""
    columns: dict[str, object] = {"session": _default_session(source, mapping), **mapping.constants}
    for ours, theirs in mapping.columns.items():
        columns[ours] = _translated(source.column(theirs), mapping.values.get(ours, {}))
    cells = pd.DataFrame(columns, index=source.cells.index, dtype=object)
    is_trial = _is_trial(cells, source, mapping)
    other_rows = _has_content(source.cells[~is_trial]).sum()
    if other_rows:
        notes.append(f"{source.short_name}: {is_trial.sum()} rows are trials, and {other_rows} are not.")
    if mapping.unanswered:
        _blank_unanswered(cells, source, mapping)
    cells = cells[is_trial]
    if "order" in cells:
        order = convert(_with_origins(cells, source), "order", number, "a number")
        cells = cells.iloc[order.argsort(kind="stable")].drop(columns="order")
    if "rt_ms" in cells:
        cells = cells.assign(rt_s=_in_seconds(cells, source)).drop(columns="rt_ms")
    return cells


def _has_content(rows: pd.DataFrame) -> pd.Series:
    return pd.Series((rows.to_numpy(object) != "").any(axis=1), rows.index)


def _default_session(source: Source, mapping: Map) -> str:
    """Each table is a session. It is named after its file, and also its sheet if that is needed to tell it apart."""
    if source.has_siblings and mapping.columns.get("participant") != SHEET:
        return f"{source.place(FILE)}/{source.sheet}"
    return source.place(FILE)


def _translated(column: pd.Series, values: dict[str, str]) -> pd.Series:
    if not values:
        return column
    return column.map({cell: values.get(plain(cell), cell) for cell in column.unique()})


def _is_trial(cells: pd.DataFrame, source: Source, mapping: Map) -> pd.Series:
    marker = importer_for(mapping.task).marker
    is_trial = marks_a_trial(plain_cells(cells[marker])) if marker in cells else _has_content(source.cells)
    if marker in mapping.columns and not mapping.by_number:
        # Files that were joined end to end repeat their header.
        theirs = mapping.columns[marker]
        as_names = source.column(theirs).str.casefold().str.replace(r"[\s-]+", "_", regex=True)
        is_trial &= as_names != theirs
    if "trial" in cells:  # A practice loop does not have the main loop's count.
        is_trial &= ~is_empty(cells["trial"])
    for column, values in mapping.keep.items():
        is_trial &= _matches(source.column(column), values)
    return is_trial


def _matches(column: pd.Series, values: set[str]) -> pd.Series:
    matches = plain_cells(column).isin(values)
    if ANY in values:
        matches |= ~is_empty(column)
    if "" in values:
        matches |= is_empty(column)
    return matches


def _blank_unanswered(cells: pd.DataFrame, source: Source, mapping: Map) -> None:
    """Such a trial often holds a default answer, and the time limit as its response time."""
    unanswered = pd.Series(False, index=cells.index)
    for column, values in mapping.unanswered.items():
        unanswered |= _matches(source.column(column), values)
    importer = importer_for(mapping.task)
    answer_and_time = [name for name in cells if importer.is_answer(name) or name in ("rt_s", "rt_ms")]
    cells.loc[unanswered, answer_and_time] = ""
    if "correct" in cells:
        cells.loc[unanswered, "correct"] = "0"


def _with_origins(cells: pd.DataFrame, source: Source) -> pd.DataFrame:
    return cells.assign(file=source.where, row=cells.index)


def _in_seconds(cells: pd.DataFrame, source: Source) -> list[str]:
    """The column rt_ms in seconds. An unclear number is refused, unless another cell shows the decimal mark."""
    decimal_marks = {"."} if source.has_typed_numbers else set()
    for cell in cells["rt_ms"].unique():
        decimal = re.fullmatch(r"\d+([.,])\d+", cell)
        if decimal and not _UNCLEAR_NUMBER.fullmatch(cell):
            decimal_marks.add(decimal[1])

    def parse(text: str) -> str:
        unclear = _UNCLEAR_NUMBER.fullmatch(text)
        if unclear and unclear[1] not in decimal_marks:
            raise ValueError(text)
        return f"{number(text) / 1000:.6g}"

    allowed = "milliseconds, with no separator of thousands"
    seconds = convert(_with_origins(cells, source), "rt_ms", parse, allowed, optional=True)
    return [text or "" for text in seconds]
