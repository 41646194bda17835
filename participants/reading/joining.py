"""Joining tables of text into one checked trial table, in which each row knows where it came from and whose it is."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.participants.reading.namesakes import tell_namesakes_apart
from ruleshift.participants.reading.repeats import GIVEN_ID, refuse_repeats
from ruleshift.participants.reading.trial_files import NO_CELLS, Table
from ruleshift.participants.schema import SCHEMAS, Schema
from ruleshift.participants.schema.cells import main_rows
from ruleshift.participants.schema.shared_columns import ADDED_BY_READING
from ruleshift.participants.sessions.ids import likeness
from ruleshift.participants.sessions.settings_met import VARIED, varied_settings

ADDED = (*ADDED_BY_READING, VARIED)
"""The columns that reading adds."""


def join_tables(
    tables: list[Table], task: str, notes: list[str], homes: Sequence[Path | None] = (), same_people: bool = False
) -> pd.DataFrame:
    """One checked trial table. It empties `tables`, whose text takes much memory.

    `homes` has each table's study, where it has one. An ID is one person only within a study, unless `same_people`.
    """
    schema = SCHEMAS[task]
    origins = [table._replace(cells=NO_CELLS) for table in tables]
    added_by_scripts = dict.fromkeys(name for table in tables for name in script_columns(table, schema))
    cells = _stack(tables)
    tables.clear()

    cells = main_trials(cells, task, notes)
    if cells.empty:
        return pd.DataFrame()
    cells[GIVEN_ID] = cells["participant"]
    tell_namesakes_apart(cells, origins, homes or [None for _ in origins], same_people, notes)
    extra = pd.DataFrame({name: _numbers_or_text(cells[name]) for name in added_by_scripts}, cells.index)
    return checked(cells, schema, notes, extra)


def script_columns(table: Table, schema: Schema) -> list[str]:
    """The columns that a copied script, or someone afterwards, has added to a log."""
    if not table.record:
        return []
    return [name for name in table.cells.columns.tolist() if schema.column(name) is None and name not in ADDED]


def main_trials(cells: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    """The rows that are main trials. A pilot is not the same participant as a real session with the same ID."""
    cells = main_rows(cells, task, notes)
    is_pilot = cells["source"] == "pilot"
    is_also_real = cells["participant"].isin(cells.loc[~is_pilot, "participant"].unique())
    cells.loc[is_pilot & is_also_real, "participant"] += " (pilot)"

    people = cells["participant"].drop_duplicates()
    alike = people[people.str.isdigit() & people.map(likeness).duplicated(keep=False)]
    if len(alike) > 0:
        notes.append(f"These IDs differ only in leading zeros, and count as different people: {', '.join(alike)}.")
    return cells


def checked(cells: pd.DataFrame, schema: Schema, notes: list[str], extra: pd.DataFrame) -> pd.DataFrame:
    """The trial table for these main trials, with the `extra` columns as they are."""
    carried = cells.filter([GIVEN_ID, VARIED]).join(extra)
    table = schema.check_cells(cells, carried, notes)
    refuse_repeats(table, schema, notes)
    return table.drop(columns=GIVEN_ID, errors="ignore")


def _numbers_or_text(column: pd.Series) -> pd.Series:
    """A column of unknown meaning: as numbers if all its cells are numbers or empty, and otherwise as text."""
    codes, cells = pd.factorize(column)
    trimmed = [cell.strip() for cell in cells]
    texts = [None if text in ("", "n/a") else text for text in trimmed]
    try:
        numbers = [float(text or "nan") for text in texts]
    except ValueError:
        return pd.Series(np.array(texts, dtype=object)[codes], column.index, dtype=object)
    return pd.Series(np.array(numbers)[codes], column.index)


def _stack(tables: list[Table]) -> pd.DataFrame:
    """The rows of all the tables. `origin` is the position of each row's table."""
    origin = np.repeat(np.arange(len(tables)), [len(table.cells) for table in tables])
    rows = np.concatenate([table.cells.index for table in tables])
    cells = pd.DataFrame({"row": rows, "origin": origin})
    for name, column in _stacked_columns(tables).items():
        if name not in ("row", "origin"):
            cells[name] = column
    cells["file"] = pd.Categorical.from_codes(origin, [table.name for table in tables])
    agents = np.array([table.record.get("agent") for table in tables], dtype=object)
    cells["agent"] = pd.Series(agents[origin], dtype=object)
    _add_varied_settings(cells, tables)
    cells["participant"] = _identified(cells, tables)
    return cells


def _stacked_columns(tables: list[Table]) -> dict[str, pd.Categorical]:
    """Every column that any table has, with empty cells for the others. As categories, each text is kept once."""
    # One array for a whole table is far quicker to get than a Series for each of its columns.
    sheets = [dict(zip(table.cells.columns, table.cells.to_numpy(object).T, strict=True)) for table in tables]
    blanks = [np.full(len(table.cells), "", dtype=object) for table in tables]
    columns = {}
    for name in dict.fromkeys(name for sheet in sheets for name in sheet):
        parts = [sheet.get(name, blank) for sheet, blank in zip(sheets, blanks, strict=True)]
        codes, texts = pd.factorize(np.concatenate(parts))
        columns[name] = pd.Categorical.from_codes(codes, texts)
    return columns


def _add_varied_settings(cells: pd.DataFrame, tables: list[Table]) -> None:
    varied = varied_settings([table.record for table in tables])
    if not any(varied):
        return
    by_table = pd.Categorical([json.dumps(settings, ensure_ascii=False) for settings in varied])
    by_row = by_table.take(cells["origin"].to_numpy())
    if VARIED in cells:  # A table that was read before, and then saved, keeps what it says.
        by_row = pd.Categorical(np.where(cells[VARIED] == "", by_row, cells[VARIED]))
    cells[VARIED] = by_row


def _identified(cells: pd.DataFrame, tables: list[Table]) -> np.ndarray:
    """Each row's ID, as its table makes it out."""
    codes, pairs = pd.MultiIndex.from_arrays([cells["origin"], cells["participant"]]).factorize()
    ids = [tables[origin].identify(cell) for origin, cell in pairs]
    return np.array(ids, dtype=object)[codes]
