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
    """`entries` has everyone who has a row or a session. `cells` are the combinations of conditions."""

    def __init__(self, study: Path, cells: Sequence[Entry]) -> None:
        self.registry = Registry(study)
        self._cells = cells
        self._factors = list(cells[0])
        self._folders = [tidy_id(folder.name) for folder in participant_folders(study)]
        self.entries = dict(self.registry.entries)
        self._established: dict[str, Entry] = {}
        for name in self._folders:
            listed = self.registry.listed_as(name)
            row = self.entries.get(name, {}) if listed == name else self.entries.pop(listed, {})
            if (self._factors or not row) and (found := self._from_records(name, row)):
                self._established[name] = found
            if entry := row | self._established.get(name, {}):
                self.entries[name] = entry | {"participant": name}

    def check(self, participant: str, source: Source) -> str:
        """The tidied ID, if a session of this `source` may be stored under it."""
        name = check_id(participant, [*self.entries, *self._folders])
        entry, registry = self.entries.get(name, {}), self.registry
        if entry and (entry["source"] == "simulated") != (source == "simulated"):
            raise RuleshiftError(f"{name!r} is a {entry['source']} participant. Use another ID.")
        if source == "real" and (reason := registry.why_left_out(name)):
            raise RuleshiftError(f"{registry.where(name, reason)}. To run {name!r} all the same, empty that cell.")
        row = registry.entries.get(registry.listed_as(name), {})
        if entry and not row and (strays := registry.exclusions_of_no_one(self._folders)):
            raise spoilt_id(registry, strays[0], name)
        for factor in self._factors:
            if row.get(factor) and row[factor] != entry[factor]:
                raise RuleshiftError(
                    f"{registry.where(name, factor)} is {row[factor]!r}, but {name} has had a session with "
                    f"{entry[factor]!r}. Put that back, or list the session under excluded_sessions."
                )
        return name

    def places(self, source: Source) -> Places:
        """How the design is filled. Someone who is left out holds no place."""
        if absent := [factor for factor in self._factors if factor not in self.registry.columns]:
            raise RuleshiftError(f"{self.registry.path} lacks the column {absent[0]}. Put it back.")
        counted = [name for name in self.entries if not self.registry.why_left_out(name)]
        return Places(self._cells, (self.entries[name] for name in counted if self.entries[name]["source"] == source))

    def allocate(self, names: Sequence[str], species: str, source: Source, seed: int) -> list[Entry]:
        """The entry of each name, without saving. Conditions that they already have stand."""
        places, entries = self.places(source), []
        for name in names:
            entry = self.entries.get(name) or {"participant": name, "source": source}
            given = {factor: entry[factor] for factor in self._factors if entry.get(factor)}
            cell = places.take(given, seed)
            if cell is None:
                levels = {factor: dict.fromkeys(cell[factor] for cell in self._cells) for factor in self._factors}
                allowed = "; ".join(f"{factor}: {', '.join(names)}" for factor, names in levels.items())
                raise RuleshiftError(
                    f"{self.registry.path}: {name!r} has {given}, but the study's conditions are {allowed}."
                )
            entries.append(entry | cell | {"species": entry.get("species") or species})
        return entries

    def save(self, entries: Sequence[Entry]) -> None:
        """Put `entries` in the registry, and with them the rows and conditions that it has lost."""
        # An exclusion under an unknown ID may be meant for someone who has no row. Giving them one would hide that.
        lost = {} if self.registry.exclusions_of_no_one(self._folders) else self._established
        self.registry.add((lost | {entry["participant"]: entry for entry in entries}).values())

    def _from_records(self, name: str, row: Entry) -> Entry:
        """What their first session that counts has established. An excluded one only fills what the row lacks."""
        found: Entry = {}
        for path in natsorted((self.registry.folder / "data" / name).glob("[!.]*.json")):
            with suppress(RuleshiftError):  # one person's damaged record or cell must not stop another's session
                record = read_record(path)
                if record.get("source", "pilot") == "pilot":
                    continue
                conditions = record.get("conditions", {})
                found = {"participant": name, "source": record["source"], **conditions}
                found["species"] = row.get("species") or record.get("settings", {}).get("species", "")
                if record["session"] not in self.registry.excluded_sessions(name):
                    break
                found |= {factor: row[factor] for factor in conditions if row.get(factor)}
        return found


@contextmanager
def locked_enrolment(study: Path, cells: Sequence[Entry], wait_s: float = 30) -> Iterator[Enrolment]:
    """The enrolment, while no other run can change it."""
    try:
        with FileLock(study / ".participants.lock", timeout=wait_s):
            yield Enrolment(study, cells)
    except Timeout as error:
        raise RuleshiftError(f"Another run has held {study / FILE_NAME} for {wait_s:g} s. Try again.") from error
