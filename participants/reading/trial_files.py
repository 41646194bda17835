"""Reading a file's trial tables as text."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.recognising import fitting_task
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.ids import likeness, tidy_id
from ruleshift.participants.sessions.reading_back import whole_lines
from ruleshift.participants.sessions.records import Record, is_finished, named_session
from ruleshift.participants.sessions.rescue import missing_part
from ruleshift.participants.storage import spreadsheets

_KEYS = ("participant", "trial")  # A header that names these is a trial table's.
_LOG_KEYS = {"attempt", "outcome"}  # One that names these too is a log's.
NO_CELLS = pd.DataFrame()


class Table(NamedTuple):
    """The `cells` of one file or sheet as text, indexed by the row number that a spreadsheet shows."""

    path: Path
    sheet: str
    """Empty, unless the file is a workbook with several."""
    record: Record
    """Empty, unless the file is a session's log."""
    cells: pd.DataFrame
    task: str = ""
    """The task of the record, or else the one whose required columns the table has. Empty if there is none."""

    @property
    def name(self) -> str:
        """What messages, and the column `file`, call the table."""
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)

    def identify(self, cell: str) -> str:
        """The ID in a `participant` cell. Where a spreadsheet turned 0506 into 506, the record or log's name has it."""
        in_cell = tidy_id(cell)
        original = self.record.get("participant") or _participant_in_name(self.path)
        if original and likeness(original) == likeness(in_cell):
            return original
        return in_cell


def read_tables(path: Path, record: Record, notes: list[str], whole_copy: Path | None = None) -> list[Table]:
    """The file's trial table, or one for each sheet that has one. A `whole_copy` is read in the file's place."""
    if "task" in record:
        _refuse_unusable_task(path, record)
    if record:
        _note_doubts(path, record, notes, has_whole_copy=whole_copy is not None)
    data = _without_torn_line(spreadsheets.read_bytes(whole_copy or path), path, notes)
    if not data.strip():
        notes.append(f"{path.name} is empty.")
        return []

    sheets = _trial_sheets(data, path, notes)
    tables = [_parse(Table(path, sheet, record, NO_CELLS), text, notes) for sheet, text in sheets.items()]
    n_trials = sum(map(_count_trials, tables))
    if n_trials < record.get("trials", 0):
        notes.append(f"{path.name} has {n_trials} trials, but its session wrote {record['trials']}.")
    notes += [f"{Path(table.name).name} has no rows." for table in tables if len(table.cells) == 0]
    return [table for table in tables if len(table.cells) > 0]


def _participant_in_name(path: Path) -> str:
    named = named_session(path)
    return named[0] if named else ""


def _refuse_unusable_task(path: Path, record: Record) -> None:
    """Name the log whose task is not installed, or fails to load."""
    try:
        SCHEMAS[record["task"]]
    except RuleshiftError as error:
        raise RuleshiftError(f"{path} cannot be read. {error}") from error


def _note_doubts(path: Path, record: Record, notes: list[str], has_whole_copy: bool) -> None:
    """Say why a session's log may have fewer trials than were planned, or than were run."""
    if not is_finished(record):
        notes.append(f"{path.name} is unfinished ({record['ended'] or 'killed, or still running'}).")
    missing = "" if has_whole_copy else missing_part(path, record)
    if missing:
        notes.append(f"{path.name} may lack trials: {missing}. Run `ruleshift status` on that computer to get them.")


def _without_torn_line(data: bytes, path: Path, notes: list[str]) -> bytes:
    """A crash can tear a log's last line, even within a character, so that line goes before the text is decoded."""
    columns = data.partition(b"\n")[0].decode(errors="replace").split(",")
    if not _LOG_KEYS.issubset(columns):
        return data
    whole = whole_lines(data)
    if len(whole) >= len(data):
        return data
    notes.append(f"The last line of {path.name} was cut short, and is left out.")
    return whole


def _trial_sheets(data: bytes, path: Path, notes: list[str]) -> dict[str, str]:
    """The text of each sheet that holds trials, by its name. The only sheet of a file needs no name."""
    sheets = {name: text for name, text in spreadsheets.sheets_in(data, path).items() if text.strip(",\n")}
    if len(sheets) == 1:
        return {"": next(iter(sheets.values()))}
    with_trials = {name: text for name, text in sheets.items() if spreadsheets.has_header(text, _KEYS)}
    if not with_trials:
        raise spreadsheets.NotATableError(f"{path} has no header row that names the columns {', '.join(_KEYS)}.")
    others = [name for name in sheets if name not in with_trials]
    if others:
        notes.append(f"Not read in {path.name}, for lack of the columns {' and '.join(_KEYS)}: {', '.join(others)}.")
    return with_trials


def _parse(table: Table, text: str, notes: list[str]) -> Table:
    """The table with its task and its cells."""
    header = spreadsheets.find_header(text, table.name, _KEYS)
    task = table.record.get("task") or fitting_task(header.names, table.name, notes)
    is_read = SCHEMAS[task].reads if task else lambda name: name in _KEYS
    cells = spreadsheets.parse_sheet(text, table.name, header, used=is_read)
    return table._replace(cells=cells, task=task)


def _count_trials(table: Table) -> int:
    return sum(cell not in ("", "n/a") for cell in table.cells["trial"].to_numpy(object))
