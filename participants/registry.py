"""participants.csv: who is in the study, and which conditions they were given."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from ruleshift.participants.durable import replace_file
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import check_id, tidy_id
from ruleshift.participants.records import Source, participant_folders, read_record
from ruleshift.participants.sheet import find_header, parse_sheet, read_text

FILE_NAME = "participants.csv"
Entry = dict[str, str]


def create_registry(study: Path, conditions: Sequence[str]) -> None:
    header = ["participant", "species", "source", *conditions, "notes"]
    with (study / FILE_NAME).open("x", encoding="utf-8") as file:
        file.write(",".join(header) + "\n")


class Registry:
    """The registry as it was on disk when read. Saving changes no filled cell, so a lab's own edits stay."""

    def __init__(self, study: Path, required: Sequence[str] = ("participant", "species", "source")) -> None:
        self.path = study / FILE_NAME
        self._text = read_text(self.path)
        self._header = find_header(self._text, self.path, required)
        self.entries: dict[str, Entry] = {}
        self._rows: dict[str, int] = {}
        for number, cells in parse_sheet(self._text, self.path, self._header).to_dict("index").items():
            if name := tidy_id(cells["participant"]):
                if name in self.entries:
                    raise RuleshiftError(f"{self.path}, row {number}: {name!r} is listed twice.")
                entry = {column: cell.strip().casefold() for column, cell in cells.items()}
                self.entries[name] = entry | {"participant": name, "source": entry.get("source") or "real"}
                self._rows[name] = number

    def check(self, participant: str, source: Source) -> str:
        """The tidied ID, if a session of this `source` may be stored under it."""
        folders = [tidy_id(folder.name) for folder in participant_folders(self.path.parent)]
        name = check_id(participant, [*self.entries, *folders])
        if name in self.entries and (self.entries[name]["source"] == "simulated") != (source == "simulated"):
            raise RuleshiftError(f"{name!r} is a {self.entries[name]['source']} participant. Use another ID.")
        logs = (self.path.parent / "data" / name).glob("*.csv")
        if name not in self.entries and any(
            read_record(log).get("conditions") for log in logs if "_pilot" not in log.stem[len(name) :]
        ):
            raise RuleshiftError(
                f"{name!r} has sessions, but no row in {self.path}, so their conditions are unknown. A spreadsheet "
                "may have changed the ID: put it back."
            )
        return name

    def allocate(
        self, names: Sequence[str], species: str, source: Source, cells: Sequence[Entry], seed: int
    ) -> list[Entry]:
        """The entry of each name, without saving. A newcomer gets one of the least filled `cells` of the design.

        Conditions that the registry already holds for a participant stand.
        """
        factors = list(cells[0])
        if absent := [factor for factor in factors if factor not in self._header.names]:
            raise RuleshiftError(f"{self.path} lacks the column {absent[0]}. Put it back.")

        def cell_of(entry: Mapping[str, str]) -> tuple[str, ...]:
            return tuple(entry[factor] for factor in factors)

        filled = Counter(cell_of(entry) for entry in self.entries.values() if entry["source"] == source)
        entries = []
        for name in names:
            entry = self.entries.get(name) or {"participant": name, "species": species, "source": source}
            given = {factor: entry[factor] for factor in factors if entry.get(factor)}
            if not (fitting := [cell for cell in cells if given.items() <= cell.items()]):
                allowed = "; ".join(f"{f}: {', '.join(dict.fromkeys(cell[f] for cell in cells))}" for f in factors)
                raise RuleshiftError(f"{self.path}: {name!r} has {given}, but the study's conditions are {allowed}.")
            order = np.random.default_rng([seed, filled.total()]).permutation(len(fitting))
            cell = min((fitting[index] for index in order), key=lambda cell: filled[cell_of(cell)])
            filled[cell_of(cell)] += 1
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
        text = io.StringIO()
        csv.writer(text, delimiter=self._header.separator, lineterminator="\n").writerows(rows)
        try:
            # Excel reads UTF-8 only behind a byte-order mark.
            replace_file(self.path, text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig"))
        except OSError as error:
            raise RuleshiftError(
                f"Cannot update {self.path} ({error.strerror}). If it is open in a spreadsheet, close it."
            ) from error


@contextmanager
def locked_registry(study: Path) -> Iterator[Registry]:
    """The registry, while no other run can enrol anyone."""
    try:
        with FileLock(study / ".participants.lock", timeout=30):
            yield Registry(study)
    except Timeout as error:
        raise RuleshiftError(f"Another run has held {study / FILE_NAME} for 30 s. Try again.") from error
