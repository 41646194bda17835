"""Tables as people save them, read as text; and tables written so that a spreadsheet runs nothing."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from bs4.dammit import UnicodeDammit

from ruleshift.core.errors import RuleshiftError

MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 50_000_000  # they are compressed
ENCODINGS = ["utf-8", "cp1252"]
_SEPARATORS = ",;\t|"
_TITLE_LINES = 100


class NotATableError(RuleshiftError):
    """The file or sheet is something other than the table that was looked for."""


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    if not path.is_file():
        raise RuleshiftError(f"{path}: no such file.")
    limit = min(limit, MAX_BYTES, MAX_WORKBOOK_BYTES if is_workbook(path) else limit)
    if (size := path.stat().st_size) > limit:
        raise RuleshiftError(f"{path} has {size / 1e6:.3g} MB; the limit is {limit / 1e6:.3g} MB for such a file.")
    return path.read_bytes()


def decode(data: bytes) -> str:
    text = UnicodeDammit(data, user_encodings=ENCODINGS).unicode_markup if data else ""
    return (text or "").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit))


def read_sheets(path: Path, limit: int = MAX_BYTES) -> dict[str, str]:
    """Each sheet of a workbook as CSV text, by its name. A text file is one sheet, whose name is empty."""
    return sheets_in(read_bytes(path, limit), path)


def sheets_in(data: bytes, path: Path) -> dict[str, str]:
    """Like `read_sheets`, for the file's content."""
    if is_workbook(path):
        from ruleshift.participants.storage import workbook  # openpyxl takes a while to load

        return workbook.read_sheets(data, path)
    # Text has zero bytes only in UTF-16, and at the end of a file that a power cut has torn.
    if b"\0" in data[:1000].rstrip(b"\0") and not data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise NotATableError(f"{path} is not a table. Export it as CSV, or as an Excel workbook (.xlsx).")
    return {"": decode(data)}


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def column_name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def headers(text: str) -> Iterator[Header]:
    """Each way in which one of the first lines could be the header."""
    for number, line in enumerate(text.split("\n", _TITLE_LINES)[:_TITLE_LINES]):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            yield Header(number, separator, [column_name(cell) for cell in cells])


def has_header(text: str, required: Collection[str]) -> bool:
    return any(set(required) <= set(header.names) for header in headers(text))


def find_header(text: str, path: Path | str, required: Collection[str]) -> Header:
    """The first line that names the `required` columns. Any lines above it are a title."""
    if found := next((header for header in headers(text) if set(required) <= set(header.names)), None):
        return found
    raise NotATableError(f"{path} has no header row that names the columns {', '.join(required)}.")


def parse_sheet(
    text: str, path: Path | str, header: Header, used: Callable[[str], bool] = lambda name: True
) -> pd.DataFrame:
    """The cells below `header`, as untrimmed text, indexed by the row number that a spreadsheet shows.

    Two columns of one name are refused if that name is `used`, and are otherwise left out.
    """
    counts = Counter(name for name in header.names if name)
    if twice := [name for name, count in counts.items() if count > 1 and used(name)]:
        raise RuleshiftError(f"{path}: the column {twice[0]} appears twice.")
    named = [name for name, count in counts.items() if count == 1]
    width = len(header.names)
    # The title is blanked, not cut, so that rows keep their numbers. A spare column takes a trailing separator.
    body = "\n" * (header.line + 1) + "".join(text.split("\n", header.line + 1)[header.line + 1 :])
    try:
        cells = pd.read_csv(
            io.StringIO(header.separator * width + body),
            sep=header.separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        ).to_numpy()[header.line + 1 :]
    except pd.errors.ParserError as error:
        raise RuleshiftError(f"{path}: a row has stray quotes or more cells than the header. {error}") from error
    rows = pd.RangeIndex(header.line + 2, header.line + 2 + len(cells))
    if len(overlong := rows[cells[:, width] != ""]):
        raise RuleshiftError(f"{path}, row {overlong[0]}: there are more cells than the header's {width}.")
    kept = cells[:, [header.names.index(name) for name in named]]
    return pd.DataFrame(kept, rows, pd.Index(named, dtype=object), dtype=object, copy=False)


def write_table(table: pd.DataFrame, path: Path, **options: str) -> None:
    """Write CSV in UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Excel reads UTF-8 only behind a byte-order mark, so a table with a character such as χ gets one. A .tsv file
    never does: it is for BIDS tools, which may take the mark for a part of the first column's name.
    """
    table = table.rename(columns=_defuse)
    is_ascii = all(str(name).isascii() for name in table.columns)
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            continue
        cells = column.unique()
        if not all(str(cell).isascii() for cell in cells):
            is_ascii = False
        if any(_defuse(cell) is not cell for cell in cells):
            table[name] = table[name].astype("category").map(_defuse, na_action="ignore")
    encoding = "utf-8" if is_ascii or path.suffix == ".tsv" else "utf-8-sig"
    table.to_csv(path, index=False, lineterminator="\n", encoding=encoding, **options)


def _defuse(cell: object) -> object:
    risky = (
        isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and not re.fullmatch(r"-[\d.,]+(e-?\d+)?", cell)
    )
    return f"'{cell}" if risky else cell
