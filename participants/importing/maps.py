"""The map: which of their columns and values are which of ours."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.storage.parsing import plain
from ruleshift.participants.storage.spreadsheets import column_name
from ruleshift.participants.storage.toml import read_toml

OPEN = "?"  # In a suggested map, this marks what a person must decide.
ANY = "*"  # Under [keep] and [unanswered], this matches any cell that is not empty.
# A map can use these names as if they were columns.
FILE = "$file"
FOLDER = "$folder"
PATH = "$path"
SHEET = "$sheet"
PLACE_COLUMNS = (FILE, FOLDER, PATH, SHEET)
_SECTIONS = ("columns", "constants", "values", "keep", "unanswered")


class Map(NamedTuple):
    """A map as it was read, with names and values spelt as they are compared."""

    task: str
    dimensions: list[str]
    """The parts of a cell that names a whole stimulus, in order."""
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

    @property
    def their_columns(self) -> set[str]:
        """The columns that each of their tables must have."""
        return {*self.columns.values(), *self.keep, *self.unanswered} - set(PLACE_COLUMNS)


def read_map(path: Path) -> Map:
    """Read a map, and refuse one that is unfinished or malformed."""
    found = {key.lower(): value for key, value in read_toml(path, ["task", "dimensions"]).items()}
    for key in found:
        if key not in ("task", "dimensions", *_SECTIONS):
            raise RuleshiftError(f"{path}: there is no {key}; a map has task, dimensions, {', '.join(_SECTIONS)}.")
    open_questions = list(_open_questions(found, []))
    if open_questions:
        raise RuleshiftError(
            f'{path} still has a "?" for {"; ".join(open_questions)}. Replace each, as the comment beside it says.'
        )
    task = plain(found.get("task", ""))
    if task not in SCHEMAS:
        raise RuleshiftError(f"{path}: task is {task!r}; expected {' or '.join(SCHEMAS)}.")
    try:
        mapping = _as_map(task, found, path)
    except (AttributeError, TypeError):
        raise RuleshiftError(
            f'{path}: expected lines like rule = "target" under [columns], left = 1 under [values.choice], and '
            '"trials.type" = ["main"] under [keep] or [unanswered]. A name with a dot needs quotes.'
        ) from None
    for name in mapping.values:
        if name not in mapping.columns:
            raise RuleshiftError(f"{path} has [values.{name}], but no {name} under [columns].")
    if len(set(mapping.dimensions)) < len(mapping.dimensions):
        raise RuleshiftError(f"{path}: two of the dimensions have the same name.")
    return mapping


def _open_questions(table: dict[str, Any], parents: list[str]) -> Iterator[str]:
    """The place of each "?" in this section of the map."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _open_questions(value, [*parents, key])
        elif OPEN in map(plain, _as_list(value)):
            yield f"{key} under [{'.'.join(parents)}]" if parents else key


def _as_map(task: str, found: dict[str, Any], path: Path) -> Map:
    """Raises AttributeError or TypeError where the file has the wrong kind of value."""
    dimensions = found.get("dimensions", [])
    if not isinstance(dimensions, list):
        raise TypeError
    columns = {}
    for ours, theirs in _section(found, "columns").items():
        if theirs != "" and theirs is not False:  # Either says that they have no such column.
            columns[ours] = theirs
    values = {}
    for ours, pairs in _section(found, "values").items():
        values[ours] = {plain(theirs): str(value) for theirs, value in pairs.items()}
    return Map(
        task=task,
        dimensions=[column_name(name) for name in dimensions],
        columns={ours: column_name(str(theirs)) for ours, theirs in columns.items()},
        by_number=_are_numbers(list(columns.values()), path),
        constants={ours: str(value) for ours, value in _section(found, "constants").items()},
        values=values,
        keep=_listed_values(_section(found, "keep")),
        unanswered=_listed_values(_section(found, "unanswered")),
    )


def _section(found: dict[str, Any], name: str) -> dict[str, Any]:
    return {column_name(key): value for key, value in found.get(name, {}).items()}


def _are_numbers(their_columns: list[Any], path: Path) -> bool:
    """Whether their columns are given by number. A name such as $file may stand among numbers."""
    numbers = [theirs for theirs in their_columns if type(theirs) is int]
    names = [column_name(theirs) for theirs in their_columns if type(theirs) is not int]
    if numbers and (min(numbers) < 1 or not all(name.startswith("$") for name in names)):
        raise RuleshiftError(f"{path}: give all columns by name, or all by number, counting from 1.")
    return bool(numbers)


def _listed_values(table: dict[str, Any]) -> dict[str, set[str]]:
    if any(isinstance(values, dict) for values in table.values()):
        raise TypeError
    return {theirs: set(map(plain, _as_list(values))) for theirs, values in table.items()}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
