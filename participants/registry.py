"""participants.csv: who is in the study, which conditions they were given, and who is left out."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

from filelock import FileLock, Timeout

from ruleshift.participants.allocation import Entry, Places
from ruleshift.participants.cells import MISSING, label
from ruleshift.participants.durable import replace_file
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import check_id, likeness, tidy_id
from ruleshift.participants.records import Source, participant_folders, sessions_of
from ruleshift.participants.sheet import find_header, parse_sheet, read_text

FILE_NAME = "participants.csv"
MAX_BYTES = 20_000_000
FREE_TEXT = ("dropout", "excluded", "excluded_sessions", "settings", "notes")
_NO = MISSING | {"0", "0.0", "0,0", "no", "n", "false", "-"}


def create_registry(study: Path, conditions: Sequence[str]) -> None:
    header = ["participant", "species", "source", *conditions, "sex", "age", *FREE_TEXT]
    with (study / FILE_NAME).open("x", encoding="utf-8") as file:
        file.write(",".join(header) + "\n")


def registry_file(study: Path) -> Path:
    """participants.csv; or the workbook that has taken its place, or a BIDS dataset's list."""
    text, *others = (study / f"participants.{kind}" for kind in ("csv", "xlsx", "tsv"))
    if text.exists() and others[0].exists():
        raise RuleshiftError(f"{study} has both {text.name} and {others[0].name}. Keep the one that is up to date.")
    return next((path for path in (text, *others) if path.exists()), text)


def why_left_out(entry: Entry) -> str:
    """'dropout' or 'excluded', with the reason given; empty for someone who counts."""
    for column in ("excluded", "dropout"):
        if (cell := entry.get(column, "")).casefold() not in _NO:
            return column if cell.casefold() in ("1", "x", "y", "yes", "true") else f"{column}: {cell}"
    return ""


class Registry:
    """The registry as it was on disk when read. Saving changes no filled cell, so a lab's own edits stay.

    In `entries`, all but the ID and the `FREE_TEXT` is in lower case.
    """

    def __init__(self, study: Path, required: Sequence[str] = ("participant", "species", "source")) -> None:
        self.path = registry_file(study)
        self._text = read_text(self.path, MAX_BYTES)
        self._header = find_header(self._text, self.path, required)
        self.entries: dict[str, Entry] = {}
        self._rows: dict[str, int] = {}
        for number, cells in parse_sheet(self._text, self.path, self._header).to_dict("index").items():
            if name := tidy_id(cells["participant"]):
                if name in self.entries:
                    raise RuleshiftError(f"{self.path}, row {number}: {name!r} is listed twice.")
                entry = {
                    key: cell.strip() if key in FREE_TEXT else cell.strip().casefold() for key, cell in cells.items()
                }
                self.entries[name] = entry | {"participant": name, "source": entry.get("source") or "real"}
                self._rows[name] = number
        self._alike = {likeness(name): name for name in self.entries}

    def listed_as(self, participant: str) -> str:
        """Their ID in `entries`, where a spreadsheet may have turned 0506 into 506."""
        return participant if participant in self.entries else self._alike.get(likeness(participant), participant)

    def where(self, participant: str, column: str) -> str:
        return f"{self.path}, row {self._rows[participant]}, {column}"

    def excluded_sessions(self, participant: str) -> dict[str, str]:
        """The reason for each, from a cell like '2: fell asleep; 4, 5: tracker drifted'."""
        cell, reasons = self.entries.get(participant, {}).get("excluded_sessions", ""), dict[str, str]()
        for part in () if cell.casefold() in _NO else filter(str.strip, re.split(r";(?=\s*(?:\d|$))", cell)):
            if not (match := re.fullmatch(r"\s*(\d+(?:\s*,\s*\d+)*)\s*(?::\s*(\D.*)?)?", part, re.DOTALL)):
                raise RuleshiftError(
                    f"{self.where(participant, 'excluded_sessions')} is {cell!r}; expected sessions with their "
                    "reasons, as in '2: fell asleep; 4, 5: tracker drifted'."
                )
            reasons |= {
                label(number.strip()): (match[2] or "no reason given").strip() for number in match[1].split(",")
            }
        return reasons

    def check(self, participant: str, source: Source) -> str:
        """The tidied ID, if a session of this `source` may be stored under it."""
        folders = [tidy_id(folder.name) for folder in participant_folders(self.path.parent)]
        name = check_id(participant, [*self.entries, *folders])
        if name in self.entries and (self.entries[name]["source"] == "simulated") != (source == "simulated"):
            raise RuleshiftError(f"{name!r} is a {self.entries[name]['source']} participant. Use another ID.")
        if source == "real" and (reason := why_left_out(self.entries.get(name, {}))):
            raise RuleshiftError(f"{self.where(name, reason)}. To run {name!r} all the same, empty that cell.")
        records = () if name in self.entries else sessions_of(self.path.parent, name).values()
        if any(record.get("conditions") for record in records):
            raise RuleshiftError(
                f"{name!r} has sessions, but no row in {self.path}, so their conditions are unknown. A spreadsheet "
                "may have changed the ID: put it back."
            )
        return name

    def places(self, source: Source, cells: Sequence[Entry]) -> Places:
        """How the design is filled. Someone who is left out holds no place."""
        if absent := [factor for factor in cells[0] if factor not in self._header.names]:
            raise RuleshiftError(f"{self.path} lacks the column {absent[0]}. Put it back.")
        entries = self.entries.values()
        return Places(cells, (entry for entry in entries if entry["source"] == source and not why_left_out(entry)))

    def allocate(
        self, names: Sequence[str], species: str, source: Source, cells: Sequence[Entry], seed: int
    ) -> list[Entry]:
        """The entry of each name, without saving. Conditions that the registry already holds for them stand."""
        places, entries = self.places(source, cells), []
        for name in names:
            entry = self.entries.get(name) or {"participant": name, "species": species, "source": source}
            given = {factor: entry[factor] for factor in cells[0] if entry.get(factor)}
            if (cell := places.take(given, seed)) is None:
                allowed = "; ".join(f"{f}: {', '.join(dict.fromkeys(cell[f] for cell in cells))}" for f in cells[0])
                raise RuleshiftError(f"{self.path}: {name!r} has {given}, but the study's conditions are {allowed}.")
            entries.append(entry | cell)
        return entries

    def add(self, entries: Sequence[Entry]) -> None:
        """Save those of `entries` that are new, and the conditions of those that were listed without any."""
        rows = list(csv.reader(io.StringIO(self._text), delimiter=self._header.separator))
        names = self._header.names
        while not any(rows[-1]):
            rows.pop()
        if not (changed := [entry for entry in entries if entry != self.entries.get(entry["participant"])]):
            return
        for entry in changed:
            if number := self._rows.get(entry["participant"]):
                cells = zip_longest(rows[number - 1], names, fillvalue="")
                rows[number - 1] = [cell if cell.strip() else entry.get(name, "") for cell, name in cells]
            else:
                rows.append([entry.get(name, "") for name in names])
        try:
            replace_file(self.path, self._encode(rows))
        except OSError as error:
            raise RuleshiftError(
                f"Cannot update {self.path} ({error.strerror}). If it is open in a spreadsheet, close it."
            ) from error

    def _encode(self, rows: list[list[str]]) -> bytes:
        if self.path.suffix == ".xlsx":
            import openpyxl

            book, content = openpyxl.load_workbook(self.path), io.BytesIO()
            for row, cells in enumerate(rows, start=1):
                for column, cell in enumerate(cells, start=1):
                    if cell and book.worksheets[0].cell(row, column).value in (None, ""):
                        book.worksheets[0].cell(row, column, cell)
            book.save(content)
            return content.getvalue()
        text = io.StringIO()
        csv.writer(text, delimiter=self._header.separator, lineterminator="\n").writerows(rows)
        # Excel reads UTF-8 only behind a byte-order mark.
        return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig")


@contextmanager
def locked_registry(study: Path) -> Iterator[Registry]:
    """The registry, while no other run can enrol anyone."""
    try:
        with FileLock(study / ".participants.lock", timeout=30):
            yield Registry(study)
    except Timeout as error:
        raise RuleshiftError(f"Another run has held {study / FILE_NAME} for 30 s. Try again.") from error
