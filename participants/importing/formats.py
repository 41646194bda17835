"""The file formats that an import reads, by the file's suffix.

To add one, write a function that gives a file's tables, and list it in `READERS`.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ruleshift.participants.importing.json_tables import json_tables, parses_as_json
from ruleshift.participants.storage.spreadsheets import NotATableError, read_sheets


class FileContents(NamedTuple):
    """What one file holds."""

    tables: Mapping[str, str | pd.DataFrame]
    """Each table under the name of its sheet or list, which is empty if it has none.

    A table is either text whose header and separator are still to be found, or a DataFrame of text that is indexed
    by row number.
    """
    has_typed_numbers: bool
    """Whether the file stores numbers as numbers, so that a point is certainly a decimal point."""


def _read_delimited(path: Path) -> FileContents:
    return FileContents(read_sheets(path), has_typed_numbers=False)


def _read_workbook(path: Path) -> FileContents:
    return FileContents(read_sheets(path), has_typed_numbers=True)


def _read_json(path: Path) -> FileContents:
    return _json_contents(read_sheets(path)[""], path)


def _read_any_text(path: Path) -> FileContents:
    """A suffix such as .txt names no format. Hosts of online studies, such as JATOS, save JSON under it."""
    text = read_sheets(path)[""]
    if parses_as_json(text):
        return _json_contents(text, path)
    return FileContents({"": text}, has_typed_numbers=False)


def _json_contents(text: str, path: Path) -> FileContents:
    tables = json_tables(text, str(path))
    if not tables:
        raise NotATableError(f"{path} holds no JSON list of rows, as in [{{...}}, {{...}}].")
    return FileContents(tables, has_typed_numbers=True)


READERS: dict[str, Callable[[Path], FileContents]] = {
    ".csv": _read_delimited,
    ".tsv": _read_delimited,
    ".xlsx": _read_workbook,
    ".json": _read_json,
    ".jsonl": _read_json,
    ".ndjson": _read_json,
    ".txt": _read_any_text,
    ".dat": _read_any_text,
}


def read_file(path: Path) -> FileContents:
    """The tables in a file. One with another suffix, which the user must have named, is taken for text."""
    read = READERS.get(path.suffix.lower(), _read_any_text)
    return read(path)
