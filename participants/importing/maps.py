"""The map: which of their columns and values are which of ours."""

from pathlib import Path
from typing import Any, NamedTuple

from ruleshift.participants.cells import label
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.sheet import column_name
from ruleshift.participants.toml import read_toml

_TABLES = ("columns", "constants", "values", "keep")


class Map(NamedTuple):
    task: str
    dimensions: list[str]
    """The parts of a cell that names a whole card, in order."""
    columns: dict[str, str]
    """Ours to theirs."""
    constants: dict[str, str]
    values: dict[str, dict[str, str]]
    """For one of our columns, their values to ours."""
    keep: dict[str, set[str]]
    """For one of their columns, the values of the rows that are trials."""


def plain(value: Any) -> str:
    """A value as it is compared: '2', '2.0' and 2 are the same, and so are 'Left' and 'left'."""
    try:
        return label(text := str(value).strip().casefold())
    except ValueError:
        return text


def read_map(path: Path) -> Map:
    found = {key.lower(): value for key, value in read_toml(path).items()}
    if unknown := [key for key in found if key not in ("task", "dimensions", *_TABLES)]:
        raise RuleshiftError(f"{path}: there is no {unknown[0]}; a map has task, dimensions, {', '.join(_TABLES)}.")
    if (task := plain(found.get("task", ""))) not in ("wcst", "wpt"):
        raise RuleshiftError(f"{path}: task is {task!r}; expected wcst or wpt.")
    try:
        columns, constants, values, keep = (
            {column_name(k): v for k, v in found.get(name, {}).items()} for name in _TABLES
        )
        if not isinstance(dimensions := found.get("dimensions", []), list) or any(
            isinstance(v, dict) for v in keep.values()
        ):
            raise TypeError
        mapped = Map(
            task,
            [column_name(name) for name in dimensions],
            {ours: column_name(theirs) for ours, theirs in columns.items() if theirs},
            {ours: str(value) for ours, value in constants.items()},
            {ours: {plain(k): str(v) for k, v in pairs.items()} for ours, pairs in values.items()},
            {theirs: set(map(plain, own if isinstance(own, list) else [own])) for theirs, own in keep.items()},
        )
    except (AttributeError, TypeError):
        raise RuleshiftError(
            f'{path}: expected lines like rule = "target" under [columns], left = "sun" under [values.response], and '
            '"trials.type" = ["main"] under [keep]. A name with a dot needs quotes.'
        ) from None
    if unused := [name for name in mapped.values if name not in mapped.columns]:
        raise RuleshiftError(f"{path} has [values.{unused[0]}], but no {unused[0]} under [columns].")
    return mapped
