"""Reading text and tables as people save them, and writing tables that a spreadsheet opens safely.

A table is read in three steps: `read_sheets` gives its text, `find_header` finds the line that names the columns and
the separator, and `parse_sheet` gives the cells below that line.

pandas and bs4 take a while to load, so they are imported by the functions that use them.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ruleshift.core.errors import RuleshiftError

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 500_000_000
MAX_WORKBOOK_BYTES = 50_000_000  # less, since workbooks are compressed
# For text without a byte-order mark. Latin-1 takes any bytes, so the library never goes on to guess an encoding.
_ENCODINGS = ["utf-8", "cp1252", "latin-1"]
_SEPARATORS = ",;\t|"
_MOST_TITLE_LINES = 100
_LONGEST_HEADER = 100_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE_NUMBER = re.compile(r"-[\d.,]+(e-?\d+)?")


class NotATableError(RuleshiftError):
    """The file or sheet is something other than the table that was looked for."""


class Header(NamedTuple):
    """The `line` that names a table's columns, counted from 0, with the `names` as `column_name` gives them."""

    line: int
    separator: str
    names: list[str]

    def has(self, columns: Collection[str]) -> bool:
        return set(columns) <= set(self.names)


# From a file to text


def read_bytes(path: Path, limit: int = MAX_BYTES) -> bytes:
    """The content of a file that has at most `limit` bytes."""
    if not path.is_file():
        raise RuleshiftError(f"{path}: no such file.")
    limit = min(limit, MAX_BYTES)
    if is_workbook(path):
        limit = min(limit, MAX_WORKBOOK_BYTES)
    size = path.stat().st_size
    if size > limit:
        raise RuleshiftError(f"{path} has {size / 1e6:.3g} MB; the limit is {limit / 1e6:.3g} MB for such a file.")
    return path.read_bytes()


def decode_with_encoding(data: bytes) -> tuple[str, str]:
    """The text without any byte-order mark, with every line ending in a newline, and the name of its encoding."""
    from bs4.dammit import UnicodeDammit

    if not data:
        return "", "utf-8"
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    return text.replace("\r\n", "\n").replace("\r", "\n"), decoded.original_encoding or "utf-8"


def decode(data: bytes) -> str:
    text, _ = decode_with_encoding(data)
    return text


def read_text(path: Path, limit: int = MAX_BYTES) -> str:
    return decode(read_bytes(path, limit))


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() == ".xlsx"


def read_sheets(path: Path, limit: int = MAX_BYTES) -> dict[str, str]:
    """Each sheet of a workbook as CSV text, by its name. A text file is one sheet, whose name is empty."""
    return sheets_in(read_bytes(path, limit), path)


def sheets_in(data: bytes, path: Path) -> dict[str, str]:
    """Like `read_sheets`, for content that has been read already."""
    if is_workbook(path):
        from ruleshift.participants.storage import workbook  # openpyxl takes a while to load

        return workbook.read_sheets(data, path)
    text = decode(data)
    # No table starts with null characters in it, though a power cut can leave some at its end. Without this refusal, a
    # workbook that was renamed participants.csv would pass for a list that excludes no one.
    if "\0" in text[:1000].rstrip("\0"):
        raise NotATableError(f"{path} is not a table. Export it as CSV, or as an Excel workbook (.xlsx).")
    return {"": text}


# From text to cells


def column_name(cell: str) -> str:
    """A header's cell as we compare it: ' Left Sides' is 'left_sides'."""
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


def headers(text: str) -> Iterator[Header]:
    """Each way in which one of the first lines could be the header."""
    first_lines = text.split("\n", _MOST_TITLE_LINES)[:_MOST_TITLE_LINES]
    for number, line in enumerate(first_lines):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
            yield Header(number, separator, [column_name(cell) for cell in cells])


def has_header(text: str, required: Collection[str]) -> bool:
    return any(header.has(required) for header in headers(text))


def find_header(text: str, path: Path | str, required: Collection[str]) -> Header:
    """The first line that names the `required` columns. Any lines above it are a title."""
    for header in headers(text):
        if header.has(required):
            return header
    raise NotATableError(f"{path} has no header row that names the columns {', '.join(required)}.")


def parse_sheet(
    text: str, path: Path | str, header: Header, used: Callable[[str], bool] = lambda name: True
) -> "pd.DataFrame":
    """The cells below `header`, as untrimmed text, indexed by the row number that a spreadsheet shows.

    Two columns of one name are refused if that name is `used`, and are otherwise left out.
    """
    import pandas as pd

    name_counts = Counter(name for name in header.names if name)
    for name, count in name_counts.items():
        if count > 1 and used(name):
            raise RuleshiftError(f"{path}: the column {name} appears twice.")
    names = [name for name, count in name_counts.items() if count == 1]

    cells = _split_into_cells(text, path, header).to_numpy()[header.line + 1 :]
    first_row = header.line + 2
    row_numbers = pd.RangeIndex(first_row, first_row + len(cells))
    width = len(header.names)
    overlong_rows = row_numbers[cells[:, width] != ""]
    if len(overlong_rows):
        raise RuleshiftError(f"{path}, row {overlong_rows[0]}: there are more cells than the header's {width}.")
    named_cells = cells[:, [header.names.index(name) for name in names]]
    return pd.DataFrame(named_cells, row_numbers, pd.Index(names, dtype=object), dtype=object, copy=False)


def _split_into_cells(text: str, path: Path | str, header: Header) -> "pd.DataFrame":
    """Every row of the text, with one column more than the header, which takes a separator at the end of a row.

    The title and the header become empty rows, so that pandas' errors have the right line numbers.
    """
    import pandas as pd

    lines_above = header.line + 1
    body = "".join(text.split("\n", lines_above)[lines_above:])
    empty_rows = header.separator * len(header.names) + "\n" * lines_above
    try:
        return pd.read_csv(
            io.StringIO(empty_rows + body),
            sep=header.separator,
            header=None,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        raise RuleshiftError(f"{path}: a row has stray quotes or more cells than the header. {error}") from error


# Writing


def write_table(table: "pd.DataFrame", path: Path, **options: str) -> None:
    """Write CSV in UTF-8. Text that a spreadsheet would run as a formula gets a leading apostrophe.

    Excel reads UTF-8 only behind a byte-order mark, so a table with a character such as χ gets one. A .tsv file
    never does: it is for BIDS tools, which may take the mark for a part of the first column's name.
    """
    import pandas as pd

    table = table.rename(columns=_as_plain_text)
    is_ascii = all(str(name).isascii() for name in table.columns)
    for name, column in table.items():
        if pd.api.types.is_numeric_dtype(column):
            continue
        distinct_cells = column.unique()
        if not all(str(cell).isascii() for cell in distinct_cells):
            is_ascii = False
        if any(_is_like_a_formula(cell) for cell in distinct_cells):
            table[name] = table[name].astype("category").map(_as_plain_text, na_action="ignore")
    encoding = "utf-8" if is_ascii or path.suffix == ".tsv" else "utf-8-sig"
    table.to_csv(path, index=False, lineterminator="\n", encoding=encoding, **options)


def _is_like_a_formula(cell: object) -> bool:
    return isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) and not _NEGATIVE_NUMBER.fullmatch(cell)


def _as_plain_text(cell: object) -> object:
    return f"'{cell}" if _is_like_a_formula(cell) else cell
