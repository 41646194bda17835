"""From one of their tables to its trials, under our column names and with our values."""

import re

import pandas as pd

from ruleshift.participants.importing.maps import ANY, MARKERS, Map, is_answer, is_empty, plain_cells
from ruleshift.participants.importing.sources import FILE, SHEET, Source
from ruleshift.participants.storage.parsing import MISSING, convert, number, plain


def select_trials(source: Source, mapping: Map, notes: list[str]) -> pd.DataFrame:
    """The rows that are trials, in order, as text. They keep their row numbers as the index."""
    columns: dict[str, object] = {"session": _default_session(source, mapping), **mapping.constants}
    for ours, theirs in mapping.columns.items():
        columns[ours] = _translated(source.column(theirs), mapping.values.get(ours, {}))
    cells = pd.DataFrame(columns, index=source.cells.index, dtype=object)
    kept = _is_trial(cells, source, mapping)
    others = (source.cells[~kept].to_numpy(object) != "").any(axis=1).sum()
    if others:
        notes.append(f"{_short_name(source)}: {kept.sum()} rows are trials, and {others} are not.")
    if mapping.unanswered:
        _blank_unanswered(cells, source, mapping)
    cells = cells[kept]
    if "order" in cells:
        order = convert(_located(cells, source), "order", number, "a number")
        cells = cells.iloc[order.argsort(kind="stable")].drop(columns="order")
    if "rt_ms" in cells:
        cells = cells.assign(rt_s=_in_seconds(cells, source)).drop(columns="rt_ms")
    return cells


def _short_name(source: Source) -> str:
    return source._replace(path=source.relative_path).where


def _default_session(source: Source, mapping: Map) -> str:
    """Each table is a session. It is named after its file, and also its sheet if that is needed to tell it apart."""
    if source.has_siblings and mapping.columns.get("participant") != SHEET:
        return f"{source.place(FILE)}/{source.sheet}"
    return source.place(FILE)


def _translated(column: pd.Series, values: dict[str, str]) -> pd.Series:
    return column.map({cell: values.get(plain(cell), cell) for cell in column.unique()}) if values else column


def _is_trial(cells: pd.DataFrame, source: Source, mapping: Map) -> pd.Series:
    kept = pd.Series(True, index=cells.index)
    marker = MARKERS[mapping.task]
    if marker in cells:
        kept &= ~plain_cells(cells[marker]).isin(MISSING - {"none"})  # A plain pattern may be called none.
    if marker in mapping.columns and not mapping.by_number:
        # Files that were joined end to end repeat their header.
        names = source.column(mapping.columns[marker]).str.casefold().str.replace(r"[\s-]+", "_", regex=True)
        kept &= names != mapping.columns[marker]
    if "trial" in cells:  # A practice loop does not have the main loop's count.
        kept &= ~is_empty(cells["trial"])
    for column, values in mapping.keep.items():
        kept &= _matches(source.column(column), values)
    return kept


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
    cells.loc[unanswered, [name for name in cells if is_answer(name) or name in ("rt_s", "rt_ms")]] = ""
    if "correct" in cells:
        cells.loc[unanswered, "correct"] = "0"


def _located(cells: pd.DataFrame, source: Source) -> pd.DataFrame:
    return cells.assign(file=source.where, row=cells.index)


def _in_seconds(cells: pd.DataFrame, source: Source) -> list[str]:
    """1,250 and 1.250 could each be either of two numbers, unless another cell shows the column's decimal mark."""
    unclear = re.compile(r"[1-9]\d?([.,])\d{3}")
    decimal_marks = {"."} if source.has_typed_numbers else set()
    for cell in cells["rt_ms"].unique():
        decimal = re.fullmatch(r"\d+([.,])\d+", cell)
        if decimal and not unclear.fullmatch(cell):
            decimal_marks.add(decimal[1])

    def parse(text: str) -> str:
        match = unclear.fullmatch(text)
        if match and match[1] not in decimal_marks:
            raise ValueError(text)
        return f"{number(text) / 1000:.6g}"

    allowed = "milliseconds, with no separator of thousands"
    return [text or "" for text in convert(_located(cells, source), "rt_ms", parse, allowed, optional=True)]
