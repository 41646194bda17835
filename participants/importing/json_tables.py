"""The tables in a JSON file, in the forms that jsPsych and its hosts save."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.spreadsheets import column_name

Row = dict[str, Any]
_BETWEEN_VALUES = re.compile(r"[\s,]*")


def looks_like_json(text: str) -> bool:
    return bool(re.match(r'[\s\[]*\{\s*"', text))


def json_tables(text: str, where: str) -> dict[str, pd.DataFrame]:
    """Each list of rows as a table of text, under its key in the file, or else under its number.

    Rows are numbered from 1. Column names are normalised, so two columns may have the same name.
    """
    try:
        values = list(_values(text))
        # A file that grows by one trial at a time may hold each trial in a list of its own.
        if all(isinstance(value, list) and len(value) == 1 for value in values):
            values = [value[0] for value in values]
        lists = list(_lists_of_rows(values, "", {}))
    except (ValueError, RecursionError) as error:
        raise RuleshiftError(f"{where} is not valid JSON: {error}.") from error
    names = [name for name, _ in lists]
    if len(lists) > 1 and ("" in names or len(set(names)) < len(names)):
        names = [f"{name} {number}".strip() for number, name in enumerate(names, start=1)]
    return {name: _as_table(rows) for name, (_, rows) in zip(names, lists, strict=True)}


def _values(text: str) -> Iterator[Any]:
    """The file may hold one JSON value, or many in a row."""
    decoder = json.JSONDecoder()
    position = 0
    while True:
        gap = _BETWEEN_VALUES.match(text, position)
        position = gap.end() if gap else position
        if position == len(text):
            return
        value, position = decoder.raw_decode(text, position)
        yield value


def _lists_of_rows(value: Any, name: str, shared: Row) -> Iterator[tuple[str, list[Row]]]:
    """The single values of a wrapping object, such as its participant, are `shared` by the rows inside it."""
    if isinstance(value, dict):
        shared = shared | {key: item for key, item in value.items() if not isinstance(item, dict | list)}
        for key, item in value.items():
            yield from _lists_of_rows(item, key if len(value) > 1 else name or key, shared)
    elif isinstance(value, list):
        objects = [item for item in value if isinstance(item, dict)]
        if all(map(_is_wrapper, objects)):
            others = value
        else:
            yield name, [shared | row for row in objects]
            others = [item for item in value if isinstance(item, list)]
        for item in others:
            yield from _lists_of_rows(item, name, shared)


def _is_wrapper(item: Row) -> bool:
    """Whether this object holds rows. A trial may hold a list of objects too, such as mouse positions."""
    if {"trial_type", "trial_index", "trial", "response", "choice", "rt"} & set(item):
        return False
    return any(
        _is_wrapper(value) if isinstance(value, dict) else isinstance(value, list) and _has_objects(value)
        for value in item.values()
    )


def _has_objects(values: list[Any]) -> bool:
    return any(isinstance(value, dict) for value in values)


def _as_table(rows: list[Row]) -> pd.DataFrame:
    keys = list(dict.fromkeys(key for row in rows for key in row))
    return pd.DataFrame(
        [[_as_text(row.get(key)) for key in keys] for row in rows],
        columns=[column_name(key) for key in keys],
        index=range(1, len(rows) + 1),
        dtype=object,
    )


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, dict | list) else str(value)
