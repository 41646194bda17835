"""participants.csv: who is in the study, which conditions they were given, and who is left out."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import chain, count
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.exclusions import person_left_out, sessions_left_out
from ruleshift.participants.sessions.ids import likeness, tidy_id
from ruleshift.participants.sessions.records import session_labels
from ruleshift.participants.storage import spreadsheets
from ruleshift.participants.storage.editing import SharedTable

FILE_NAME = "participants.csv"
EXCLUSIONS = ("dropout", "excluded", "excluded_sessions")
FREE_TEXT = (*EXCLUSIONS, "settings", "notes")
_READ = (".csv", ".xlsx", ".tsv")
_NOT_READ = (".xls", ".xlsm", ".ods", ".numbers")
_LIKE_AN_EXCLUSION = re.compile(
    r"""(is_|consent_|sessions?_|reason_(for_)?)?
    (excl|exclu(de|ded|sions?)|dropped|drop(ped)?_?outs?|withdr[ae]wn?|withdrawal)
    (_?sessions?|_reasons?|_consent|_?\(.*\))?\W*""",
    re.VERBOSE,
)
_LIKE_AN_ID = re.compile(r"(participant|subject)(_id)?|id")


def create_registry(study: Path, conditions: Sequence[str]) -> None:
    header = ["participant", "species", "source", *conditions, "sex", "age", *FREE_TEXT]
    with (study / FILE_NAME).open("x", encoding="utf-8") as file:
        file.write(",".join(header) + "\n")


def is_registry(path: Path) -> bool:
    return path.stem.casefold() == "participants" and path.suffix.lower() in _READ


def registry_file(folder: Path) -> Path | None:
    """participants.csv; or the workbook that has taken its place, or a BIDS dataset's list."""
    candidates = sorted(path for path in folder.glob("[pP][aA][rR]*.*") if path.stem.casefold() == "participants")
    found = list(filter(is_registry, candidates))
    if len(found) > 1:
        raise RuleshiftError(f"{folder} has both {found[0].name} and {found[1].name}. Keep the one that is up to date.")
    for other in candidates:
        if other.suffix.lower() in _NOT_READ and not (found and found[0].stat().st_mtime >= other.stat().st_mtime):
            raise spreadsheets.NotATableError(
                f"{other} cannot be read, and may exclude someone. Save it as {FILE_NAME}."
            )
    return found[0] if found else None


def has_exclusions(text: str) -> bool:
    """Whether a table has a column that is meant to leave someone out."""
    return any(_LIKE_AN_EXCLUSION.fullmatch(name) for header in spreadsheets.headers(text) for name in header.names)


class Registry:
    """The registry in `folder`, as it was on disk when read.

    `typed` has each participant's row, trimmed. `entries` has the same, in lower case but for the ID and the
    `FREE_TEXT`. `left_out` has the reason for everyone who is, as in 'dropout' or 'excluded: colour blind'.
    """

    def __init__(self, folder: Path, required: Sequence[str] = ("participant", "species", "source")) -> None:
        self.folder = folder
        self.path = registry_file(folder) or folder / FILE_NAME
        self._table = SharedTable(self.path, required, _is_used)
        self.columns = list(self._table.cells.columns)
        self.other_sheets = list(self._table.other_sheets)
        self.typed: dict[str, Entry] = {}
        self.left_out: dict[str, str] = {}
        self._rows: dict[str, int] = {}
        for name, text in self._table.other_sheets.items():
            lists_people = any(_LIKE_AN_ID.fullmatch(cell) for row in spreadsheets.headers(text) for cell in row.names)
            if _LIKE_AN_EXCLUSION.fullmatch(spreadsheets.column_name(name)) or (lists_people and has_exclusions(text)):
                raise RuleshiftError(
                    f"{self.path} has exclusions on the sheet {name} too. Keep the registry on one sheet."
                )
        self._misnamed = [
            name for name in self.columns if _LIKE_AN_EXCLUSION.fullmatch(name) and name not in EXCLUSIONS
        ]
        for number, cells in self._table.cells.to_dict("index").items():
            self._read_row(number, {column: cell.strip() for column, cell in cells.items()})
        self.entries = {name: _in_lower_case(row) for name, row in self.typed.items()}
        self._alike = {likeness(name): name for name in self.entries}

    def listed_as(self, participant: str) -> str:
        """Their ID in `entries`, where a spreadsheet may have turned 0506 into 506."""
        return participant if participant in self.entries else self._alike.get(likeness(participant), participant)

    def where(self, participant: str, column: str) -> str:
        return f"{self.path}, row {self._rows[self.listed_as(participant)]}, {column}"

    def why_left_out(self, participant: str) -> str:
        """Empty for someone who counts."""
        return self.left_out.get(self.listed_as(participant), "")

    def excluded_sessions(self, participant: str, known: Collection[str] = ()) -> dict[str, str]:
        """The reason for each. `known` has any sessions of theirs that are not in this study's folder."""
        cell = self.typed.get(self.listed_as(participant), {}).get("excluded_sessions")
        if not cell:
            return {}
        try:
            return sessions_left_out(cell, {*known, *session_labels(self.folder, participant)})
        except ValueError as error:
            raise RuleshiftError(
                f"{self.where(participant, 'excluded_sessions')} is {cell!r}; expected {error}."
            ) from None

    def exclusions_of_no_one(self, present: Iterable[str]) -> list[str]:
        """The rows that leave something out, and belong to none of the participants who are `present`."""
        rows = {self.listed_as(name) for name in present}
        absent = [name for name in self.typed if name not in rows]
        return [
            name for name in absent if name in self.left_out or _says_something(self.typed[name].get(EXCLUSIONS[2]))
        ]

    def add(self, entries: Iterable[Entry]) -> None:
        """Give each entry a row, or fill the empty cells of the row that it has. No filled cell changes."""
        values = {}
        rows = self._table.cells.to_dict("index")
        last = max(self._rows.values(), default=0)
        # Below the last participant, rows may hold only a formula or check box that was filled down.
        waiting = [
            number for number, row in rows.items() if number > last and not any(map(_says_something, row.values()))
        ]
        end = self._table.first_free_row
        free_rows = chain([number for number in waiting if number < end], count(end))
        for entry in entries:
            number = self._rows.get(self.listed_as(entry["participant"])) or next(free_rows)
            for column, value in entry.items():
                if value and column in self.columns and not rows.get(number, {}).get(column, "").strip():
                    values[number, column] = value
        if values:
            self._table.set_cells(values)

    def _read_row(self, number: int, row: Entry) -> None:
        name = tidy_id(row["participant"])
        place = f"{self.path}, row {number}"
        if name.casefold() == "participant":  # the header again, where two lists were joined
            return
        if name in self.typed:
            raise RuleshiftError(f"{place}: {name!r} is listed twice.")
        why = _why_left_out(row, place)
        if not name:
            if why or _says_something(row.get("excluded_sessions")):
                raise RuleshiftError(f"{place} leaves something out, but has no participant.")
            return
        for column in self._misnamed:
            if _says_something(row[column]) and not (why or row.get("excluded_sessions")):
                raise RuleshiftError(
                    f"{place}, {column} is {row[column]!r}, but {name} would be analysed: only the columns "
                    f"{', '.join(EXCLUSIONS)} leave anything out. Use one of those, or give {column} another name."
                )
        self.typed[name] = row | {"participant": name}
        self._rows[name] = number
        if why:
            self.left_out[name] = why


def _is_used(column: str) -> bool:
    ours = ("participant", "species", "source", "schedule", "tasks", "sex", "age", "settings")
    return column in ours or bool(_LIKE_AN_EXCLUSION.fullmatch(column))


def _why_left_out(row: Entry, place: str) -> str:
    for column in ("excluded", "dropout"):
        try:
            reason = person_left_out(row.get(column, ""))
        except ValueError as error:
            raise RuleshiftError(
                f"{place}, {column} is {row[column]!r}, which could mean either; expected {error}."
                + (
                    " Open the file in a spreadsheet and save it, to give the formula a value."
                    if row[column][0] == "="
                    else ""
                )
            ) from None
        if reason is not None:
            return f"{column}: {reason}" if reason else column
    return ""


def _says_something(cell: str | None) -> bool:
    """Whether a cell holds anything but a plain no."""
    try:
        return person_left_out(cell or "") is not None
    except ValueError:
        return True


def _in_lower_case(row: Entry) -> Entry:
    entry = {column: cell if column in FREE_TEXT else cell.casefold() for column, cell in row.items()}
    source = "simulated" if entry.get("source") == "simulated" else "real"
    return entry | {"participant": row["participant"], "source": source}
