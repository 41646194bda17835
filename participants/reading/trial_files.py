"""Reading a file's trial tables as text."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ruleshift.participants.reading.checking import is_read
from ruleshift.participants.sessions.ids import likeness, tidy_id
from ruleshift.participants.sessions.reading_back import whole_lines
from ruleshift.participants.sessions.records import Record, is_finished, named_session
from ruleshift.participants.sessions.rescue import missing_part
from ruleshift.participants.storage import spreadsheets

_KEYS = ("participant", "trial")  # a header that names these is a trial table's
NO_CELLS = pd.DataFrame()


class Table(NamedTuple):
    """The `cells` of one file or sheet as text, indexed by the row number that a spreadsheet shows."""

    path: Path
    sheet: str
    """Empty, unless the file is a workbook with several."""
    record: Record
    """Empty, unless the file is a session's log."""
    cells: pd.DataFrame

    @property
    def name(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)

    def identify(self, cell: str) -> str:
        """The ID in a `participant` cell. Where a spreadsheet turned 0506 into 506, the record or log's name has it."""
        name = tidy_id(cell)
        named = named_session(self.path)
        whole = self.record.get("participant") or (named[0] if named else name)
        return whole if likeness(name) == likeness(whole) else name


def read_tables(path: Path, record: Record, notes: list[str], whole_copy: Path | None = None) -> list[Table]:
    """The file's trial table, or one for each sheet that has one. A `whole_copy` is read in the file's place."""
    if record and not is_finished(record):
        notes.append(f"{path.name} is unfinished ({record['ended'] or 'killed, or still running'}).")
    if record and not whole_copy and (missing := missing_part(path, record)):
        notes.append(f"{path.name} may lack trials: {missing}. Run `ruleshift status` on that computer to get them.")
    data = spreadsheets.read_bytes(whole_copy or path)
    if b",attempt," in data.partition(b"\n")[0] and len(whole := whole_lines(data)) < len(data):
        notes.append(f"The last line of {path.name} was cut short, and is left out.")
        data = whole
    if not data.strip():
        notes.append(f"{path.name} is empty.")
        return []

    sheets = {name: text for name, text in spreadsheets.sheets_in(data, path).items() if text.strip(",\n")}
    others = [name for name, text in sheets.items() if len(sheets) > 1 and not spreadsheets.has_header(text, _KEYS)]
    if len(others) == len(sheets):
        raise spreadsheets.NotATableError(f"{path} has no header row that names the columns {', '.join(_KEYS)}.")
    if others:
        notes.append(f"Not read in {path.name}, for lack of the columns {' and '.join(_KEYS)}: {', '.join(others)}.")
    tables = []
    for name in [name for name in sheets if name not in others]:
        table = Table(path, name if len(sheets) > 1 else "", record, NO_CELLS)
        header = spreadsheets.find_header(sheets[name], table.name, _KEYS)
        tables.append(table._replace(cells=spreadsheets.parse_sheet(sheets[name], table.name, header, used=is_read)))
    count = sum(cell not in ("", "n/a") for table in tables for cell in table.cells["trial"].to_numpy(object))
    if count < record.get("trials", 0):
        notes.append(f"{path.name} has {count} trials, but its session wrote {record['trials']}.")
    notes += [f"{Path(table.name).name} has no rows." for table in tables if not len(table.cells)]
    return [table for table in tables if len(table.cells)]
