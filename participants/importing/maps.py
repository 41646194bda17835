"""The map: which of their columns and values are which of ours."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.parsing import MISSING, plain
from ruleshift.participants.storage.spreadsheets import column_name
from ruleshift.participants.storage.toml import read_toml

OPEN = "?"  # In a suggested map, this marks what a person must decide.
ANY = "*"  # Under [keep] and [unanswered], this matches any cell that is not empty.
MARKERS = {"wcst": "rule", "wpt": "left_sides"}  # A row in which this column is empty is not a trial.
_TABLES = ("columns", "constants", "values", "keep", "unanswered")


class Map(NamedTuple):
    task: str
    dimensions: list[str]
    """The parts of a cell that names a whole card, in order."""
    columns: dict[str, str]
    """For each of our columns, the name or number of theirs."""
    by_number: bool
    """Whether their columns are given by number, counting from 1."""
    constants: dict[str, str]
    values: dict[str, dict[str, str]]
    """For one of our columns, their values to ours."""
    keep: dict[str, set[str]]
    """For one of their columns, the values of the rows that are trials."""
    unanswered: dict[str, set[str]]
    """For one of their columns, the values of the trials that had no answer."""


def is_answer(column: str) -> bool:
    """Whether this column of ours holds what the participant answered."""
    return column in ("response", "choice", "chosen") or column.startswith("chosen_")


def plain_cells(column: pd.Series) -> pd.Series:
    return column.map({cell: plain(cell) for cell in column.unique()}).astype(object)


def is_empty(column: pd.Series) -> pd.Series:
    return column.isin([cell for cell in column.unique() if cell.casefold() in MISSING])


def read_map(path: Path) -> Map:
    found = {key.lower(): value for key, value in read_toml(path, ["task", "dimensions"]).items()}
    for key in found:
        if key not in ("task", "dimensions", *_TABLES):
            raise RuleshiftError(f"{path}: there is no {key}; a map has task, dimensions, {', '.join(_TABLES)}.")
    open_questions = list(_open_questions(found, []))
    if open_questions:
        raise RuleshiftError(
            f'{path} still has a "?" for {"; ".join(open_questions)}. Replace each, as the comment beside it says.'
        )
    task = plain(found.get("task", ""))
    if task not in MARKERS:
        raise RuleshiftError(f"{path}: task is {task!r}; expected wcst or wpt.")
    try:
        mapping = _typed(task, found, path)
    except (AttributeError, TypeError):
        raise RuleshiftError(
            f'{path}: expected lines like rule = "target" under [columns], left = "sun" under [values.response], and '
            '"trials.type" = ["main"] under [keep] or [unanswered]. A name with a dot needs quotes.'
        ) from None
    for name in mapping.values:
        if name not in mapping.columns:
            raise RuleshiftError(f"{path} has [values.{name}], but no {name} under [columns].")
    if len(set(mapping.dimensions)) < len(mapping.dimensions):
        raise RuleshiftError(f"{path}: two of the dimensions have the same name.")
    return mapping


def _open_questions(table: dict[str, Any], parents: list[str]) -> Iterator[str]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _open_questions(value, [*parents, key])
        elif OPEN in map(plain, _as_list(value)):
            yield f"{key} under [{'.'.join(parents)}]" if parents else key


def _typed(task: str, found: dict[str, Any], path: Path) -> Map:
    """Raises AttributeError or TypeError where the file has the wrong kind of value."""
    tables = {name: {column_name(key): value for key, value in found.get(name, {}).items()} for name in _TABLES}
    dimensions = found.get("dimensions", [])
    if not isinstance(dimensions, list):
        raise TypeError
    columns = {ours: theirs for ours, theirs in tables["columns"].items() if theirs != "" and theirs is not False}
    numbers = [theirs for theirs in columns.values() if type(theirs) is int]
    names = [column_name(theirs) for theirs in columns.values() if type(theirs) is not int]
    if numbers and (min(numbers) < 1 or not all(name.startswith("$") for name in names)):
        raise RuleshiftError(f"{path}: give all columns by name, or all by number, counting from 1.")
    return Map(
        task=task,
        dimensions=[column_name(name) for name in dimensions],
        columns={ours: column_name(str(theirs)) for ours, theirs in columns.items()},
        by_number=bool(numbers),
        constants={ours: str(value) for ours, value in tables["constants"].items()},
        values={
            ours: {plain(theirs): str(value) for theirs, value in pairs.items()}
            for ours, pairs in tables["values"].items()
        },
        keep=_listed_values(tables["keep"]),
        unanswered=_listed_values(tables["unanswered"]),
    )


def _listed_values(table: dict[str, Any]) -> dict[str, set[str]]:
    if any(isinstance(values, dict) for values in table.values()):
        raise TypeError
    return {theirs: set(map(plain, _as_list(values))) for theirs, values in table.items()}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
