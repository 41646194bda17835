"""The table in a text file or a sheet, with or without a header, and with spaces as one more separator."""

import csv
import io
import re
import statistics

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage import spreadsheets

_SEPARATORS = "\t;|, "  # Of two that give as many columns, the earlier one wins.
_SAMPLE_LINES = 200
_NUMBER = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)


def read_by_name(text: str, where: str, wanted: set[str]) -> pd.DataFrame:
    """The cells below the line that names the `wanted` columns.

    If no line names them all, the result has the columns of the likeliest header, so that the caller can say which
    are lacking.
    """
    header = _header_naming(text, wanted)
    named = wanted & set(header.names)
    if named != wanted and _separator(text) == " ":
        rows = _split(text, " ", where)
        for line, row in enumerate(rows[:_SAMPLE_LINES]):
            names = [spreadsheets.column_name(cell) for cell in row]
            # A line is the header if it names most of the columns, and more than with any other separator.
            if len(wanted & set(names)) > max(len(named), len(wanted) // 2):
                _refuse_uneven_rows(rows, line, len(names), where)
                return _as_table(rows, line + 1, names)
    if named and named == wanted:
        return spreadsheets.parse_sheet(text, where, header, used=lambda name: name in wanted)
    likeliest = header if named else _fullest_header(text)
    return pd.DataFrame(columns=[name for name in likeliest.names if name])


def read_by_number(text: str, where: str, notes: list[str]) -> pd.DataFrame:
    """The cells in columns named "1", "2" and so on. A title or a header is left out, with a note."""
    rows, first = _rows_below_title(text, where)
    width = max(len(row) for row in rows[first:])
    if _is_header(rows[first], rows[first + 1 :]):
        first += 1
    if any(any(row) for row in rows[:first]):
        notes.append(f"{where}: what stands above row {first + 1} is taken for a title or header.")
    return _as_table(rows, first, [str(number) for number in range(1, width + 1)])


def read_unknown(text: str, where: str, notes: list[str]) -> pd.DataFrame:
    """The cells of a table that has no map yet: by name if it has a header, and otherwise by number."""
    if _separator(text) == " ":
        rows, first = _rows_below_title(text, where)
        if _is_header(rows[first], rows[first + 1 :]):
            return _as_table(rows, first + 1, [spreadsheets.column_name(cell) for cell in rows[first]])
    else:
        header = _fullest_header(text)
        sample = text.split("\n")[header.line : header.line + _SAMPLE_LINES]
        rows = _split("\n".join(sample), header.separator, where)
        if rows and _is_header(rows[0], rows[1:]):
            return spreadsheets.parse_sheet(text, where, header, used=lambda name: False)
    return read_by_number(text, where, notes)


def _header_naming(text: str, wanted: set[str]) -> spreadsheets.Header:
    """The first header that names all the `wanted` columns, or else the one that names most."""
    best = spreadsheets.Header(0, ",", [])
    for header in spreadsheets.headers(text):
        if wanted <= set(header.names):
            return header
        if len(wanted & set(header.names)) > len(wanted & set(best.names)):
            best = header
    return best


def _fullest_header(text: str) -> spreadsheets.Header:
    """The header with the most distinct names that start with a letter."""

    def count_names(header: spreadsheets.Header) -> int:
        return len({name for name in header.names if name[:1].isalpha()})

    return max(spreadsheets.headers(text), key=count_names)


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """A header's cells are, with few exceptions, neither numbers nor found again in their own columns."""
    others = [other for other in below[:_SAMPLE_LINES] if other != row]
    filled = 0
    like_data = 0
    for index, cell in enumerate(row):
        if not cell:
            continue
        filled += 1
        column = [other[index] for other in others if index < len(other)]
        if _NUMBER.fullmatch(cell) or cell in column:
            like_data += 1
    return like_data < filled / 3


def _separator(text: str) -> str:
    """The separator that splits the typical line into the most cells."""
    sample = text.split("\n", _SAMPLE_LINES)[:_SAMPLE_LINES]
    lines = [line.strip() for line in sample if line.strip()] or [""]

    def typical_count(separator: str) -> float:
        if separator == " ":  # A space beside another separator, or between quotes, separates nothing.
            unquoted = [re.sub(r'"[^"]*"|\s*[,;|]\s*', "_", line) for line in lines]
            return statistics.median_high(len(line.split()) - 1 for line in unquoted)
        return statistics.median_high(line.count(separator) for line in lines)

    best = max(_SEPARATORS, key=typical_count)
    if best != " ":
        return best
    # Cells may hold spaces, so a separator that every line has equally often is the better choice.
    for separator in "\t;|,":
        counts = {line.count(separator) for line in lines}
        if len(counts) == 1 and min(counts) >= 3:
            return separator
    return best


def _split(text: str, separator: str, where: str) -> list[list[str]]:
    if separator == " ":
        text = "\n".join(line.replace("\t", " ").strip() for line in text.split("\n"))
    try:
        return list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise spreadsheets.NotATableError(f"{where} is not a table: {error}.") from error


def _rows_below_title(text: str, where: str) -> tuple[list[list[str]], int]:
    """All rows, and the index of the first that belongs to the table."""
    separator = _separator(text)
    rows = _split(text, separator, where)
    widths = [len(row) for row in rows if any(row)]
    width = statistics.mode(widths) if widths else 0
    is_prose = separator == " " and widths.count(width) <= len(widths) / 2
    first = next((index for index, row in enumerate(rows) if not _is_title(row, separator, width)), None)
    if width < 2 or is_prose or first is None:
        raise spreadsheets.NotATableError(f"{where} is not a table: its lines do not split into columns.")
    if separator == " ":
        _refuse_uneven_rows(rows, first, width, where)
    return rows, first


def _is_title(row: list[str], separator: str, table_width: int) -> bool:
    filled = [cell for cell in row if cell]
    if len(filled) <= 1 or row[0] in ("#", "%"):
        return True
    may_be_prose = separator == " " or row[0].startswith(("#", "%"))
    return may_be_prose and len(row) != table_width and not _NUMBER.fullmatch(row[0])


def _refuse_uneven_rows(rows: list[list[str]], first: int, width: int, where: str) -> None:
    for number, row in enumerate(rows[first:], start=first + 1):
        if row and len(row) != width:
            raise RuleshiftError(
                f"{where}, row {number}: there are {len(row)} cells, not {width}. With spaces between cells, one "
                "cannot tell which is missing. Write NA in an empty cell, and put quotes around a cell with a space."
            )


def _as_table(rows: list[list[str]], first: int, names: list[str]) -> pd.DataFrame:
    padded = [row + [""] * (len(names) - len(row)) for row in rows[first:]]
    return pd.DataFrame(padded, columns=names, index=range(first + 1, len(rows) + 1), dtype=object)
