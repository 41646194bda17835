"""A session's files read back as they were written, for resuming, closing and following it."""

import codecs
import csv
import io
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from itertools import zip_longest
from pathlib import Path

from ruleshift.participants.reading.checking import LOG_COLUMNS
from ruleshift.participants.storage import spreadsheets

_NUMBER = re.compile(r"-?\d+[.,]\d+([eE][-+]?\d+)?")
_COUNTS = re.compile("session|trial|attempt|block|choice|correct|task_order|(left|right)_sides|dropped_frames|blinks")
_SIDE_COLUMNS = ({"epoch", "onset_s"}, {"action", "time_s", "value"})
Row = dict[str, str]


def whole_lines(data: bytes) -> bytes:
    """A log without its last line, if a crash tore it. One that lacks only its line end has all its cells."""
    header, (whole, newline, last) = data.partition(b"\n")[0], data.rpartition(b"\n")
    return data + b"\n" if last and last.count(b",") >= header.count(b",") else whole + newline


def read_rows(path: Path) -> list[Row]:
    """The whole rows of a log, events or actions file as we wrote them, even if a spreadsheet has saved it since."""
    return read_columns_and_rows(path)[1]


def read_columns_and_rows(path: Path) -> tuple[list[str], list[Row]]:
    """Like `read_rows`, with the header. A missing or empty file has no columns, nor has a ruined side file."""
    data = path.read_bytes() if path.exists() else b""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\n" not in data:
        data = spreadsheets.decode(data).encode()  # so that its line ends can be found
    is_log = path.suffix == ".csv"
    text = spreadsheets.decode(whole_lines(data) if is_log else data[: data.rfind(b"\n") + 1])
    if not text.strip() or not (is_log or spreadsheets.has_header(text, ["attempt"])):
        return [], []
    header = spreadsheets.find_header(text, path, ["participant" if is_log else "attempt"])
    names, *cells = csv.reader(io.StringIO(text.split("\n", header.line)[-1]), delimiter=header.separator)
    if not is_log:
        names = [name.strip().lower() for name in names]
        cells = [[cell.strip() for cell in row] for row in cells]
        if not any(needed <= set(names) for needed in _SIDE_COLUMNS):
            return [], []
    columns = [name for name in names if name]
    padded = (dict(zip_longest(names, row, fillvalue="")) for row in cells if any(row))
    as_written = cache(_as_written)
    rows = [{name: as_written(name, row[name]) for name in columns} for row in padded]
    if is_log and all(row.get("attempt", "").isdigit() for row in rows):
        rows.sort(key=lambda row: int(row["attempt"]))
    elif not is_log:
        with suppress(ValueError):  # someone may have sorted it by another column
            rows = sorted(rows, key=lambda row: float(row.get("time_s") or row.get("onset_s", "")))
    return columns, rows


def same_value(first: str, second: str) -> bool:
    """Whether two cells agree. A spreadsheet keeps few digits of a number as small as 8.31528e-07."""
    try:
        return math.isclose(float(first), float(second), rel_tol=1e-9, abs_tol=1e-6)
    except ValueError:
        return first.casefold() == second.casefold()


def _as_written(column: str, cell: str) -> str:
    """In our own columns, '0,5' is '0.5', and a count of '3.0' is '3'. A script's or a lab's are left as they are."""
    is_ours = column in LOG_COLUMNS or column in ("onset_s", "time_s")
    if column == "participant" or not (is_ours and _NUMBER.fullmatch(cell)):
        return cell
    number = cell.replace(",", ".")
    return re.sub(r"\.0+$", "", number) if _COUNTS.fullmatch(column) else number


def count_trials(rows: Iterable[Row]) -> int:
    return sum(bool(row.get("trial")) for row in rows)


def parse_rows(data: bytes | bytearray, separator: str = ",") -> list[Row]:
    """The rows of a file that only we have written."""
    return list(csv.DictReader(io.StringIO(data.decode(errors="replace")), delimiter=separator))
