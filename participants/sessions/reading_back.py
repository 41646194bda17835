"""Reading a session's log, events and actions back as text, as they were written.

This serves to resume, close and follow a session. A crash may have torn a file's last line, and a spreadsheet may have
saved the file since, with another separator, encoding, row order or way of writing numbers.
"""

import csv
import io
import math
import re
from collections.abc import Iterable
from functools import cache
from itertools import zip_longest
from pathlib import Path

from ruleshift.participants.schema import shared_column
from ruleshift.participants.sessions.records import schema_if_installed, session_name
from ruleshift.participants.storage import spreadsheets

Row = dict[str, str]

_DECIMAL_NUMBER = re.compile(r"-?\d+[.,]\d+([eE][-+]?\d+)?")
_EVENT_KEYS = ("attempt", "epoch", "onset_s")
_ACTION_KEYS = ("attempt", "action", "time_s", "value")
_SIDE_FILE_KINDS = {"attempt": "whole", "dropped_frames": "whole", "onset_s": "number", "time_s": "number"}


def read_rows(path: Path) -> list[Row]:
    """The whole rows of a log, or of the events or actions file beside it, in the order in which they were written."""
    _, rows = read_columns_and_rows(path)
    return rows


def read_columns_and_rows(path: Path) -> tuple[list[str], list[Row]]:
    """Like `read_rows`, with the names of the columns. A file that is missing or empty has none."""
    data = _ready_to_cut(path.read_bytes()) if path.exists() else b""
    if path.suffix == ".csv":
        return _read_log(data, path)
    return _read_side_file(data, path)


def whole_lines(data: bytes) -> bytes:
    """A log without its last line, if a crash tore that. A last line that has all its cells is whole."""
    header, _, _ = data.partition(b"\n")
    earlier_lines, newline, last_line = data.rpartition(b"\n")
    if last_line and last_line.count(b",") >= header.count(b","):
        return data + b"\n"
    return earlier_lines + newline


def parse_rows(data: bytes | bytearray, separator: str = ",") -> list[Row]:
    """The rows of a file that only we have written."""
    return list(csv.DictReader(io.StringIO(data.decode(errors="replace")), delimiter=separator))


def count_trials(rows: Iterable[Row]) -> int:
    """The number of main trials. Practice and aborted attempts have no trial number."""
    return sum(1 for row in rows if row.get("trial"))


def same_value(first: str, second: str) -> bool:
    """Whether two cells agree. A spreadsheet keeps few digits of a number as small as 8.31528e-07."""
    try:
        return math.isclose(float(first), float(second), rel_tol=1e-9, abs_tol=1e-6)
    except ValueError:
        return first.casefold() == second.casefold()


def _ready_to_cut(data: bytes) -> bytes:
    """The content in a form in which each line ends in a newline byte.

    A torn line must be cut off before the text is decoded, since it may end within a character.
    """
    text, encoding = spreadsheets.decode_with_encoding(data)
    if encoding.startswith("utf-16") or b"\n" not in data:
        return text.encode()
    return data


def _read_log(data: bytes, path: Path) -> tuple[list[str], list[Row]]:
    text = spreadsheets.decode(whole_lines(data))
    if not text.strip():
        return [], []
    names, *lines = _split(text, spreadsheets.find_header(text, path, ["participant"]))
    columns = [name for name in names if name]
    rows = _as_rows(names, lines, _kinds_in_log(path, columns))
    if all(row.get("attempt", "").isdigit() for row in rows):
        rows.sort(key=lambda row: int(row["attempt"]))
    return columns, rows


def _read_side_file(data: bytes, path: Path) -> tuple[list[str], list[Row]]:
    """An events or actions file that is ruined counts as empty, so that it does not stop the session's trials."""
    text = spreadsheets.decode(data[: data.rfind(b"\n") + 1])
    try:
        header = spreadsheets.find_header(text, path, ["attempt"])
    except spreadsheets.NotATableError:
        return [], []
    if not (header.has(_EVENT_KEYS) or header.has(_ACTION_KEYS)):
        return [], []
    lines = []
    for cells in _split(text, header)[1:]:
        lines.append([cell.strip() for cell in cells])
    rows = _as_rows(header.names, lines, _SIDE_FILE_KINDS)
    return [name for name in header.names if name], _in_order_of_time(rows)


def _split(text: str, header: spreadsheets.Header) -> list[list[str]]:
    """The cells of the header and of each line below it."""
    without_title = text.split("\n", header.line)[-1]
    return list(csv.reader(io.StringIO(without_title), delimiter=header.separator))


def _kinds_in_log(log: Path, columns: Iterable[str]) -> dict[str, str]:
    """The `Column.kind` of each column that every task has, or that the log's task describes."""
    name = session_name(log)
    schema = schema_if_installed(name.task) if name else None
    kinds: dict[str, str] = {}
    for column_name in columns:
        column = schema.column(column_name) if schema else shared_column(column_name)
        if column:
            kinds[column_name] = column.kind
    return kinds


def _as_rows(names: list[str], lines: list[list[str]], kinds: dict[str, str]) -> list[Row]:
    """The lines that hold anything, with their cells by name. Columns without a name are left out."""

    @cache
    def as_written(column: str, cell: str) -> str:
        """Undo what a spreadsheet does to numbers: '0,5' is '0.5', and a count of '3.0' is '3'.

        Text, and the columns that a script or a lab has added, are left as they are.
        """
        kind = kinds.get(column, "text")
        if kind == "text" or not _DECIMAL_NUMBER.fullmatch(cell):
            return cell
        number = cell.replace(",", ".")
        return re.sub(r"\.0+$", "", number) if kind == "whole" else number

    rows = []
    for cells in lines:
        if any(cells):
            named_cells = zip_longest(names, cells, fillvalue="")
            rows.append({name: as_written(name, cell) for name, cell in named_cells if name})
    return rows


def _in_order_of_time(rows: list[Row]) -> list[Row]:
    """Someone may have sorted the file by another column. If a time is missing, the order stays as it is."""
    try:
        return sorted(rows, key=lambda row: float(row.get("time_s") or row.get("onset_s", "")))
    except ValueError:
        return rows
