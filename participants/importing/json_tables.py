"""The tables in a JSON file, in the forms that jsPsych and its hosts save."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.spreadsheets import column_name

Row = dict[str, Any]
_START_OF_A_VALUE = re.compile(r"[^\s,]")
_KEYS_OF_A_TRIAL = {"trial_type", "trial_index", "trial", "response", "choice", "rt"}


def parses_as_json(text: str) -> bool:
    """Whether the JSON parser gets at least one whole object out of the text.

    A file that was cut short after that counts too, so that it is refused as damaged, and not passed over.
    """
    objects: list[Row] = []
    with suppress(ValueError, RecursionError):
        json.JSONDecoder(object_hook=objects.append).raw_decode(text.lstrip())
    return any(objects)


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
    names_are_distinct = "" not in names and len(set(names)) == len(names)
    if len(lists) > 1 and not names_are_distinct:
        names = [f"{name} {number}".strip() for number, name in enumerate(names, start=1)]
    return {name: _as_table(rows) for name, (_, rows) in zip(names, lists, strict=True)}


def _values(text: str) -> Iterator[Any]:
    """The file may hold one JSON value, or many in a row."""
    decoder = json.JSONDecoder()
    found = _START_OF_A_VALUE.search(text)
    while found:
        value, end = decoder.raw_decode(text, found.start())
        yield value
        found = _START_OF_A_VALUE.search(text, end)


def _lists_of_rows(value: Any, name: str, shared: Row) -> Iterator[tuple[str, list[Row]]]:
    """Each list of rows inside this value, with its name.

    The single values of a wrapping object, such as its participant, are `shared` by the rows inside it.
    """
    if isinstance(value, dict):
        shared = shared | {key: item for key, item in value.items() if not isinstance(item, dict | list)}
        for key, item in value.items():
            # An object's only key, such as "trials", says less than the name that the object itself has.
            inner_name = name if name and len(value) == 1 else key
            yield from _lists_of_rows(item, inner_name, shared)
    elif isinstance(value, list):
        objects = [item for item in value if isinstance(item, dict)]
        if all(map(_is_wrapper, objects)):
            containers = value
        else:
            yield name, [shared | row for row in objects]
            containers = [item for item in value if isinstance(item, list)]
        for item in containers:
            yield from _lists_of_rows(item, name, shared)


def _is_wrapper(item: Row) -> bool:
    """Whether this object holds rows. A trial may hold a list of objects too, such as mouse positions."""
    if _KEYS_OF_A_TRIAL & set(item):
        return False
    return any(_holds_rows(value) for value in item.values())


def _holds_rows(value: Any) -> bool:
    if isinstance(value, dict):
        return _is_wrapper(value)
    return isinstance(value, list) and any(isinstance(item, dict) for item in value)


def _as_table(rows: list[Row]) -> pd.DataFrame:
    keys = list(dict.fromkeys(chain.from_iterable(rows)))
    cells = []
    for row in rows:
        cells.append([_as_text(row.get(key)) for key in keys])
    names = [column_name(key) for key in keys]
    return pd.DataFrame(cells, columns=names, index=range(1, len(rows) + 1), dtype=object)


def _as_text(value: Any) -> str:
    if value is None:
        return ""
    return json.dumps(value) if isinstance(value, dict | list) else str(value)
