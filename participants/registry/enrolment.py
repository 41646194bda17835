"""Who holds which place in a study's design.

The registry and the sessions' records each tell part of it. A spreadsheet can save an old registry over a newer
one, so what a session has established is taken from its record, and put back in the registry at the next chance.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.registry.allocation import Entry, Places
from ruleshift.participants.registry.matching import spoilt_id
from ruleshift.participants.registry.participants_csv import FILE_NAME, Registry
from ruleshift.participants.sessions.ids import check_id, tidy_id
from ruleshift.participants.sessions.records import Source, participant_folders, read_record


class Enrolment:
    """A study's participants and their conditions. `cells` are the combinations of between-participant factors.

    `entries` has, by ID, everyone who has a row in the `registry` or a session.
    """

    def __init__(self, study: Path, cells: Sequence[Entry]) -> None:
        self._cells = cells
        self._factors = list(cells[0])
        self.registry = Registry(study, factors=self._factors)
        self.entries = dict(self.registry.entries)
        self._ids_with_folder = [tidy_id(folder.name) for folder in participant_folders(study)]
        self._established: dict[str, Entry] = {}  # what the sessions' records say, by ID
        for name in self._ids_with_folder:
            self._add_from_folder(name)

    def check(self, participant: str, source: Source) -> str:
        """The tidied ID, if a session of this `source` may be stored under it."""
        name = check_id(participant, [*self.entries, *self._ids_with_folder])
        registry = self.registry
        entry = self.entries.get(name, {})
        if entry and (entry["source"] == "simulated") != (source == "simulated"):
            raise RuleshiftError(f"{name!r} is a {entry['source']} participant. Use another ID.")

        reason = registry.why_left_out(name)
        if reason and source == "real":
            raise RuleshiftError(f"{registry.where(name, reason)}. To run {name!r} all the same, empty that cell.")

        row = registry.entries.get(registry.listed_as(name), {})
        if entry and not row:
            unmatched_rows = registry.exclusions_of_no_one(self._ids_with_folder)
            if unmatched_rows:
                raise spoilt_id(registry, unmatched_rows[0], name)

        for factor in self._factors:
            if row.get(factor) and row[factor] != entry[factor]:
                raise RuleshiftError(
                    f"{registry.where(name, factor)} is {row[factor]!r}, but {name} has had a session with "
                    f"{entry[factor]!r}. Put that back, or list the session under excluded_sessions."
                )
        return name

    def places(self, source: Source) -> Places:
        """How the design is filled by participants of this `source`. Someone who is left out holds no place."""
        for factor in self._factors:
            if factor not in self.registry.columns:
                raise RuleshiftError(f"{self.registry.path} lacks the column {factor}. Put it back.")
        counted = [
            entry
            for name, entry in self.entries.items()
            if entry["source"] == source and not self.registry.why_left_out(name)
        ]
        return Places(self._cells, counted)

    def allocate(self, names: Sequence[str], species: str, source: Source, seed: int) -> list[Entry]:
        """The entry of each name, with a level of every factor. Levels that they have stay. Nothing is saved."""
        places = self.places(source)
        entries = []
        for name in names:
            entry = self.entries.get(name) or {"participant": name, "source": source}
            given = {factor: entry[factor] for factor in self._factors if entry.get(factor)}
            cell = places.take(given, seed)
            if cell is None:
                raise RuleshiftError(
                    f"{self.registry.path}: {name!r} has {given}, but the study's conditions are {self._all_levels()}."
                )
            entries.append(entry | cell | {"species": entry.get("species") or species})
        return entries

    def save(self, entries: Sequence[Entry]) -> None:
        """Put `entries` in the registry, and with them the rows and conditions that it has lost."""
        to_save = {}
        # An exclusion under an unknown ID may be meant for someone who has no row. Giving them one would hide that.
        if not self.registry.exclusions_of_no_one(self._ids_with_folder):
            to_save.update(self._established)
        for entry in entries:
            to_save[entry["participant"]] = entry
        self.registry.add(to_save.values())

    def _all_levels(self) -> str:
        """As in 'drug: placebo, active; order: ab, ba'."""
        descriptions = []
        for factor in self._factors:
            levels = dict.fromkeys(cell[factor] for cell in self._cells)
            descriptions.append(f"{factor}: {', '.join(levels)}")
        return "; ".join(descriptions)

    def _add_from_folder(self, name: str) -> None:
        """Complete or add the entry of someone who has a folder, under the ID that the folder has."""
        listed_name = self.registry.listed_as(name)
        row = self.entries.get(listed_name, {})
        if listed_name != name:
            self.entries.pop(listed_name, None)
        needs_records = bool(self._factors) or not row
        established = self._read_established(name, row) if needs_records else {}
        if established:
            self._established[name] = established
        if row or established:
            self.entries[name] = row | established | {"participant": name}

    def _read_established(self, name: str, row: Entry) -> Entry:
        """The entry according to their first session that counts. An excluded one only fills what the row lacks."""
        entry: Entry = {}
        for path in natsorted((self.registry.folder / "data" / name).glob("[!.]*.json")):
            with suppress(RuleshiftError):  # one person's damaged record or cell must not stop another's session
                record = read_record(path)
                if record.get("source", "pilot") == "pilot":
                    continue
                conditions = record.get("conditions", {})
                entry = {"participant": name, "source": record["source"], **conditions}
                entry["species"] = row.get("species") or record.get("settings", {}).get("species", "")
                if record["session"] not in self.registry.excluded_sessions(name):
                    return entry
                entry |= {factor: row[factor] for factor in conditions if row.get(factor)}
        return entry


@contextmanager
def locked_enrolment(study: Path, cells: Sequence[Entry], wait_s: float = 30) -> Iterator[Enrolment]:
    """The enrolment, while no other run can change it."""
    try:
        with FileLock(study / ".participants.lock", timeout=wait_s):
            yield Enrolment(study, cells)
    except Timeout as error:
        raise RuleshiftError(f"Another run has held {study / FILE_NAME} for {wait_s:g} s. Try again.") from error
