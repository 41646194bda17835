"""Setting cells in a CSV file's bytes. Every other cell keeps its quotes, spaces, line end and encoding."""

import codecs
import io
import re
from collections import defaultdict
from collections.abc import Mapping

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage.spreadsheets import Header, decode_with_encoding

Cells = Mapping[tuple[int, int], str]
"""Text by row and column, both counted from 1 as a spreadsheet shows them."""


def with_cells(data: bytes, header: Header, cells: Cells) -> bytes:
    """The file's content with text in these cells. Rows and columns are added as needed."""
    _, encoding = decode_with_encoding(data)
    if encoding.startswith("utf"):
        edited = _set_in_text(data.decode(encoding), header, cells).encode(encoding)
        if data.isascii() and not edited.isascii():  # Excel reads UTF-8 only behind a byte-order mark
            return codecs.BOM_UTF8 + edited
        return edited

    # The file may be in any code page, such as a Russian or Japanese one. Latin-1 gives each byte back as it was.
    try:
        cells = {place: text.encode(encoding).decode("latin-1") for place, text in cells.items()}
    except UnicodeEncodeError as error:
        raise RuleshiftError(f"its encoding cannot hold {error.object!r}, so save it as CSV UTF-8") from error
    return _set_in_text(data.decode("latin-1"), header, cells).encode("latin-1")


def _set_in_text(text: str, header: Header, cells: Cells) -> str:
    values_by_row: dict[int, dict[int, str]] = defaultdict(dict)
    for (row_number, column_number), value in cells.items():
        values_by_row[row_number][column_number] = value

    lines = list(io.StringIO(text, newline=""))
    line_end = _line_end(lines[0]) or "\n"
    rows = lines[: header.line] + _split_rows("".join(lines[header.line :]), header.separator)
    if not _line_end(rows[-1]):
        rows[-1] += line_end
    while len(rows) < max(values_by_row):
        rows.append(line_end)

    for row_number, values in values_by_row.items():
        rows[row_number - 1] = _set_in_row(rows[row_number - 1], header, values)
    return "".join(rows)


def _set_in_row(row: str, header: Header, values: Mapping[int, str]) -> str:
    """One row, which has a line end, with these values by column number."""
    separator = header.separator
    cells = re.findall(rf"({_cell_pattern(separator)})[{separator}]", row.rstrip("\r\n") + separator)
    while len(cells) < max(len(header.names), *values):
        cells.append("")
    for column_number, value in values.items():
        cells[column_number - 1] = _quoted_if_needed(value, separator)
    return separator.join(cells) + _line_end(row)


def _split_rows(text: str, separator: str) -> list[str]:
    """Each row as it is written, with its line end. A row has several lines if a cell in quotes has."""
    cell = _cell_pattern(separator)
    rows = re.findall(rf"{cell}(?:[{separator}]{cell})*(?:\r\n|\r|\n|\Z)", text)
    return [row for row in rows if row]


def _cell_pattern(separator: str) -> str:
    """A regular expression for one cell: any part in quotes, and then everything up to a separator or line end."""
    return rf'(?: *"(?:[^"]|"")*")?[^{separator}\r\n]*'


def _quoted_if_needed(value: str, separator: str) -> str:
    if any(character in value for character in ('"', separator, "\r", "\n")):
        return '"' + value.replace('"', '""') + '"'
    return value


def _line_end(line: str) -> str:
    return line.removeprefix(line.rstrip("\r\n"))
