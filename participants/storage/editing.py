"""Tables that people edit, and in which we also set cells. Everything that we do not set stays as it is."""

import codecs
import csv
import io
import os
import re
import tempfile
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from bs4.dammit import UnicodeDammit

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage import spreadsheets
from ruleshift.participants.storage.durable import sync_to_disk

MAX_BYTES = 20_000_000
Cells = Mapping[tuple[int, int], str]
"""Text by row and column, both counted from 1 as a spreadsheet shows them."""


class SharedTable:
    """The table in `path` that has the `required` columns, as it was on disk when read.

    `cells` is its text, indexed by the row number that a spreadsheet shows. Of a workbook it is the first such
    sheet, and `other_sheets` has the text of the rest. Only a column that is `used` must have a name of its own.
    """

    def __init__(self, path: Path, required: Collection[str], used: Callable[[str], bool]) -> None:
        self.path = path
        self._data = spreadsheets.read_bytes(path, MAX_BYTES)
        sheets = spreadsheets.sheets_in(self._data, path)
        fitting = (name for name, text in sheets.items() if spreadsheets.has_header(text, required))
        self._sheet = next(fitting, next(iter(sheets)))
        text = sheets.pop(self._sheet)
        self.other_sheets = {name: other for name, other in sheets.items() if other.strip(",\n")}
        self._header = spreadsheets.find_header(text, path, required)
        self.cells = spreadsheets.parse_sheet(text, path, self._header, used)
        self._below_header = text.split("\n")[self._header.line + 1 :]

    @property
    def first_free_row(self) -> int:
        rows = csv.reader(self._below_header, delimiter=self._header.separator, skipinitialspace=True)
        filled = [number for number, row in enumerate(rows, start=1) if any(cell.strip() for cell in row)]
        return self._header.line + 2 + max(filled, default=0)

    def set_cells(self, values: Mapping[tuple[int, str], str]) -> None:
        """Save these values, each under its row number and column name. A column that is missing is added."""
        names = list(self._header.names)
        cells = {}
        for (row, name), value in values.items():
            if name not in names:
                names.append(name)
                cells[self._header.line + 1, len(names)] = name
            cells[row, names.index(name) + 1] = value
        try:
            if spreadsheets.is_workbook(self.path):
                from ruleshift.participants.storage import workbook  # openpyxl takes a while to load

                content = workbook.with_cells(self._data, self._sheet, cells)
            else:
                content = _text_with_cells(self._data, self._header, cells)
            _overwrite(self.path, self._data, content)
        except OSError as error:
            raise RuleshiftError(
                f"Cannot update {self.path} ({error.strerror}). If it is open in a spreadsheet, close it."
            ) from error
        except RuleshiftError as error:
            raise RuleshiftError(f"Cannot update {self.path}: {error}.") from error


def _text_with_cells(data: bytes, header: spreadsheets.Header, cells: Cells) -> bytes:
    encoding = UnicodeDammit(data, user_encodings=spreadsheets.ENCODINGS).original_encoding or "utf-8"
    if encoding.startswith("utf"):
        edited = _edit(data.decode(encoding), header, cells).encode(encoding)
        # Excel reads UTF-8 only behind a byte-order mark.
        return codecs.BOM_UTF8 + edited if data.isascii() and not edited.isascii() else edited
    # Nothing tells which code page a file has. Latin-1 gives each byte back as it was, whichever it is.
    try:
        cells = {place: text.encode(encoding).decode("latin-1") for place, text in cells.items()}
    except UnicodeEncodeError as error:
        raise RuleshiftError(f"its encoding cannot hold {error.object!r}, so save it as CSV UTF-8") from error
    return _edit(data.decode("latin-1"), header, cells).encode("latin-1")


def _edit(text: str, header: spreadsheets.Header, cells: Cells) -> str:
    """Rows and cells that are not set keep their quotes, spaces and line ends."""
    separator = header.separator
    cell = rf'(?: *"(?:[^"]|"")*")?[^{separator}\r\n]*'
    lines = list(io.StringIO(text, newline=""))
    rows = lines[: header.line]
    body = "".join(lines[header.line :])
    rows += filter(None, re.findall(rf"{cell}(?:[{separator}]{cell})*(?:\r\n|\r|\n|\Z)", body))
    line_end = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    if not rows[-1].endswith(("\r", "\n")):
        rows[-1] += line_end

    by_row: dict[int, dict[int, str]] = defaultdict(dict)
    for (number, column), value in cells.items():
        by_row[number][column] = value
    rows += [line_end] * (max(by_row) - len(rows))
    for number, values in by_row.items():
        row = rows[number - 1].rstrip("\r\n")
        fields = re.findall(rf"({cell})[{separator}]", row + separator)
        fields += [""] * (max(len(header.names), *values) - len(fields))
        for column, value in values.items():
            needs_quotes = re.search(rf'["{separator}\r\n]', value)
            fields[column - 1] = '"' + value.replace('"', '""') + '"' if needs_quotes else value
        rows[number - 1] = separator.join(fields) + rows[number - 1][len(row) :]
    return "".join(rows)


def _overwrite(path: Path, old: bytes, new: bytes) -> None:
    """Write into the file itself, which keeps its owner, permissions and links. Until then a .bak file has `old`."""
    with path.open("r+b", buffering=0) as file:
        if file.read() != old:
            raise RuleshiftError("someone saved it a moment ago")
        handle, backup = tempfile.mkstemp(".bak", f"{path.name}.", path.parent)
        try:
            with os.fdopen(handle, "wb", buffering=0) as copy:
                _put(copy, old)
            try:
                _put(file, new)
            except BaseException:
                _put(file, old)
                raise
        finally:
            file.seek(0)
            if file.read() in (old, new):
                Path(backup).unlink()


def _put(file: io.FileIO, content: bytes) -> None:
    file.seek(0)
    while file.tell() < len(content):
        file.write(content[file.tell() :])
    file.truncate()
    sync_to_disk(file.fileno())
