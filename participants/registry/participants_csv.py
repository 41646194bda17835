"""participants.csv: who is in the study, which conditions they were given, and who is left out."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import count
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
_STANDARD_COLUMNS = ("participant", "species", "source", "sex", "age", "settings")
_READABLE_SUFFIXES = (".csv", ".xlsx", ".tsv")
_UNREADABLE_SUFFIXES = (".xls", ".xlsm", ".ods", ".numbers")
_LIKE_AN_EXCLUSION = re.compile(
    r"""(is_|consent_|sessions?_|reason_(for_)?)?
    (excl|exclu(de|ded|sions?)|dropped|drop(ped)?_?outs?|withdr[ae]wn?|withdrawal)
    (_?sessions?|_reasons?|_consent|_?\(.*\))?\W*""",
    re.VERBOSE,
)
_LIKE_AN_ID = re.compile(r"(participant|subject)(_id)?|id")


def create_registry(study: Path, conditions: Sequence[str]) -> None:
    """Write a registry without rows, with a column for each of the between-participant factors in `conditions`."""
    header = ["participant", "species", "source", *conditions, "sex", "age", *FREE_TEXT]
    with (study / FILE_NAME).open("x", encoding="utf-8") as file:
        file.write(",".join(header) + "\n")


def is_registry(path: Path) -> bool:
    return path.stem.casefold() == "participants" and path.suffix.lower() in _READABLE_SUFFIXES


def registry_file(folder: Path) -> Path | None:
    """The folder's participants.csv, or the workbook that has taken its place, or a BIDS dataset's list."""
    # The pattern keeps the search quick in a folder with many files.
    candidates = sorted(path for path in folder.glob("[pP][aA][rR]*.*") if path.stem.casefold() == "participants")
    readable = [path for path in candidates if is_registry(path)]
    if len(readable) > 1:
        raise RuleshiftError(
            f"{folder} has both {readable[0].name} and {readable[1].name}. Keep the one that is up to date."
        )
    registry = readable[0] if readable else None
    for path in candidates:
        if path.suffix.lower() not in _UNREADABLE_SUFFIXES:
            continue
        if registry is None or path.stat().st_mtime > registry.stat().st_mtime:
            raise spreadsheets.NotATableError(
                f"{path} cannot be read, and may exclude someone. Save it as {FILE_NAME}."
            )
    return registry


def has_exclusions(text: str) -> bool:
    """Whether a table has a column that is meant to leave someone out."""
    return _has_column_like(text, _LIKE_AN_EXCLUSION)


class Registry:
    """The registry in `folder`, as it was on disk when read.

    It must have the `required` columns. Our standard columns and the study's `factors` may each appear only once.

    `typed` has each participant's row, trimmed. `entries` has the same, in lower case but for the ID and the
    `FREE_TEXT`. `left_out` has the reason for everyone who is left out, as in 'dropout' or 'excluded: colour blind'.
    """

    def __init__(
        self,
        folder: Path,
        required: Sequence[str] = ("participant", "species", "source"),
        factors: Collection[str] = (),
    ) -> None:
        def is_used(column: str) -> bool:
            return column in _STANDARD_COLUMNS or column in factors or bool(_LIKE_AN_EXCLUSION.fullmatch(column))

        self.folder = folder
        self.path = registry_file(folder) or folder / FILE_NAME
        self._table = SharedTable(self.path, required, is_used)
        self.columns = list(self._table.cells.columns)
        self.other_sheets = list(self._table.other_sheets)
        self._refuse_exclusions_on_other_sheets()

        self.typed: dict[str, Entry] = {}
        self.left_out: dict[str, str] = {}
        self._row_numbers: dict[str, int] = {}
        self._misnamed_exclusions = [
            name for name in self.columns if _LIKE_AN_EXCLUSION.fullmatch(name) and name not in EXCLUSIONS
        ]
        for number, cells in self._table.cells.to_dict("index").items():
            self._read_row(number, {column: cell.strip() for column, cell in cells.items()})
        self.entries = {name: _as_entry(row) for name, row in self.typed.items()}
        self._ids_by_likeness = {likeness(name): name for name in self.entries}

    def listed_as(self, participant: str) -> str:
        """Their ID in `entries`, where a spreadsheet may have turned 0506 into 506."""
        if participant in self.entries:
            return participant
        return self._ids_by_likeness.get(likeness(participant), participant)

    def where(self, participant: str, column: str) -> str:
        """The file, row and column of a participant's cell, for a message."""
        return f"{self.path}, row {self._row_numbers[self.listed_as(participant)]}, {column}"

    def why_left_out(self, participant: str) -> str:
        """The reason why they are left out; empty for someone who counts."""
        return self.left_out.get(self.listed_as(participant), "")

    def excluded_sessions(self, participant: str, known: Collection[str] = ()) -> dict[str, str]:
        """The reason for each excluded session. `known` has any sessions of theirs that are not in this study."""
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
        """The IDs of the rows that leave something out, and belong to none of the participants who are `present`."""
        present_ids = {self.listed_as(name) for name in present}
        unmatched = []
        for name, row in self.typed.items():
            if name in present_ids:
                continue
            if name in self.left_out or _says_something(row.get("excluded_sessions")):
                unmatched.append(name)
        return unmatched

    def add(self, entries: Iterable[Entry]) -> None:
        """Give each entry a row, or fill the empty cells of the row that it has. No filled cell changes."""
        rows = self._table.cells.to_dict("index")
        free_row_numbers = self._free_row_numbers(rows)
        new_cells = {}
        for entry in entries:
            number = self._row_numbers.get(self.listed_as(entry["participant"])) or next(free_row_numbers)
            row = rows.get(number, {})
            for column, value in entry.items():
                is_empty = not row.get(column, "").strip()
                if value and is_empty and column in self.columns:
                    new_cells[number, column] = value
        if new_cells:
            self._table.set_cells(new_cells)

    def _free_row_numbers(self, rows: dict[int, Entry]) -> Iterator[int]:
        """Where newcomers go. A row below the last participant is free if it holds only unticked boxes or the like."""
        last_participant = max(self._row_numbers.values(), default=0)
        first_empty = self._table.first_free_row
        for number, row in rows.items():
            if last_participant < number < first_empty and not any(map(_says_something, row.values())):
                yield number
        yield from count(first_empty)

    def _refuse_exclusions_on_other_sheets(self) -> None:
        for name, text in self._table.other_sheets.items():
            is_named_so = _LIKE_AN_EXCLUSION.fullmatch(spreadsheets.column_name(name))
            if is_named_so or (_has_column_like(text, _LIKE_AN_ID) and has_exclusions(text)):
                raise RuleshiftError(
                    f"{self.path} has exclusions on the sheet {name} too. Keep the registry on one sheet."
                )

    def _read_row(self, number: int, row: Entry) -> None:
        name = tidy_id(row["participant"])
        place = f"{self.path}, row {number}"
        if name.casefold() == "participant":  # the header again, where two lists were joined
            return
        if name in self.typed:
            raise RuleshiftError(f"{place}: {name!r} is listed twice.")
        reason = _why_left_out(row, place)
        if not name:
            if reason or _says_something(row.get("excluded_sessions")):
                raise RuleshiftError(f"{place} leaves something out, but has no participant.")
            return
        has_proper_exclusion = reason or row.get("excluded_sessions")
        for column in self._misnamed_exclusions:
            if _says_something(row[column]) and not has_proper_exclusion:
                raise RuleshiftError(
                    f"{place}, {column} is {row[column]!r}, but {name} would be analysed: only the columns "
                    f"{', '.join(EXCLUSIONS)} leave anything out. Use one of those, or give {column} another name."
                )
        self.typed[name] = row | {"participant": name}
        self._row_numbers[name] = number
        if reason:
            self.left_out[name] = reason


def _has_column_like(text: str, pattern: re.Pattern[str]) -> bool:
    return any(pattern.fullmatch(name) for header in spreadsheets.headers(text) for name in header.names)


def _why_left_out(row: Entry, place: str) -> str:
    for column in ("excluded", "dropout"):
        cell = row.get(column, "")
        try:
            reason = person_left_out(cell)
        except ValueError as error:
            message = f"{place}, {column} is {cell!r}, which could mean either; expected {error}."
            if cell.startswith("="):
                message += " Open the file in a spreadsheet and save it, to give the formula a value."
            raise RuleshiftError(message) from None
        if reason is not None:
            return f"{column}: {reason}" if reason else column
    return ""


def _says_something(cell: str | None) -> bool:
    """Whether a cell holds anything but a plain no."""
    try:
        return person_left_out(cell or "") is not None
    except ValueError:
        return True


def _as_entry(row: Entry) -> Entry:
    """The row as it is compared: in lower case but for the ID and free text, and real unless it says simulated."""
    entry = {column: cell if column in FREE_TEXT else cell.casefold() for column, cell in row.items()}
    entry["participant"] = row["participant"]
    entry["source"] = "simulated" if entry.get("source") == "simulated" else "real"
    return entry
