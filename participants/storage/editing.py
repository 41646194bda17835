"""Tables that people edit, and in which we also set cells. Everything that we do not set stays as it is."""

import csv
import io
import os
import tempfile
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.storage import csv_cells, spreadsheets
from ruleshift.participants.storage.durable import sync_to_disk

MAX_BYTES = 20_000_000


class SharedTable:
    """The table in `path` that has the `required` columns, as it was on disk when read.

    `cells` is its text, indexed by the row number that a spreadsheet shows. Of a workbook it is the first such
    sheet, and `other_sheets` has the text of the rest. Two columns of one name are refused if that name is `used`.
    """

    def __init__(self, path: Path, required: Collection[str], used: Callable[[str], bool]) -> None:
        self.path = path
        self._data = spreadsheets.read_bytes(path, MAX_BYTES)
        sheets = spreadsheets.sheets_in(self._data, path)
        self._sheet = _sheet_with_columns(sheets, required)
        text = sheets.pop(self._sheet)
        self.other_sheets = {name: sheet for name, sheet in sheets.items() if sheet.strip(",\n")}
        self._header = spreadsheets.find_header(text, path, required)
        self.cells = spreadsheets.parse_sheet(text, path, self._header, used)
        self._lines_below_header = text.split("\n")[self._header.line + 1 :]

    @property
    def first_free_row(self) -> int:
        """The number of the row below the last one that holds anything, even in a column without a name."""
        last_filled = self._header_row
        rows = csv.reader(self._lines_below_header, delimiter=self._header.separator, skipinitialspace=True)
        for number, row in enumerate(rows, start=self._header_row + 1):
            if any(cell.strip() for cell in row):
                last_filled = number
        return last_filled + 1

    def set_cells(self, values: Mapping[tuple[int, str], str]) -> None:
        """Save these values, each under its row number and column name. A column that is missing is added."""
        names = list(self._header.names)
        cells = {}
        for (row, name), value in values.items():
            if name not in names:
                names.append(name)
                cells[self._header_row, len(names)] = name
            cells[row, names.index(name) + 1] = value
        try:
            _overwrite(self.path, self._data, self._content_with(cells))
        except OSError as error:
            raise RuleshiftError(
                f"Cannot update {self.path} ({error.strerror}). If it is open in a spreadsheet, close it."
            ) from error
        except RuleshiftError as error:
            raise RuleshiftError(f"Cannot update {self.path}: {error}.") from error

    @property
    def _header_row(self) -> int:
        return self._header.line + 1

    def _content_with(self, cells: csv_cells.Cells) -> bytes:
        if spreadsheets.is_workbook(self.path):
            from ruleshift.participants.storage import workbook  # openpyxl takes a while to load

            return workbook.with_cells(self._data, self._sheet, cells)
        return csv_cells.with_cells(self._data, self._header, cells)


def _sheet_with_columns(sheets: Mapping[str, str], required: Collection[str]) -> str:
    """The name of the first sheet that has these columns. If none has, that of the first sheet."""
    for name, text in sheets.items():
        if spreadsheets.has_header(text, required):
            return name
    return next(iter(sheets))


def _overwrite(path: Path, old: bytes, new: bytes) -> None:
    """Write into the file itself, so that it keeps its owner, permissions and links.

    A .bak file holds the `old` content meanwhile. It stays if the file is left with neither content whole.
    """
    with path.open("r+b", buffering=0) as file:
        if file.read() != old:
            raise RuleshiftError("someone saved it a moment ago")
        descriptor, backup_name = tempfile.mkstemp(suffix=".bak", prefix=f"{path.name}.", dir=path.parent)
        try:
            with os.fdopen(descriptor, "wb", buffering=0) as backup:
                _write_whole(backup, old)
            try:
                _write_whole(file, new)
            except BaseException:
                _write_whole(file, old)
                raise
        finally:
            file.seek(0)
            if file.read() in (old, new):
                Path(backup_name).unlink()


def _write_whole(file: io.FileIO, content: bytes) -> None:
    file.seek(0)
    while file.tell() < len(content):  # an unbuffered write may take only a part
        file.write(content[file.tell() :])
    file.truncate()
    sync_to_disk(file.fileno())
