"""The one gate that trials pass on their way to any output. It turns away what a registry leaves out."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.registry.matching import match_study, match_tables
from ruleshift.participants.registry.participants_csv import Registry, has_exclusions, registry_file
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.records import Record, is_bids, is_study, named_session, normalised
from ruleshift.participants.storage import spreadsheets
from ruleshift.participants.storage.parsing import plain
from ruleshift.participants.storage.toml import read_toml

Key = tuple[str, str]
"""A participant and a session."""


class Gate:
    """A file answers to every registry in the folders above it, except another study's. `notes` says who is left out.

    A log that was copied with its record also answers to the study that it ran in. A table with no registry above it
    answers to the registries of the tables that it is read with. With `same_people`, whoever is left out of one
    study is left out of all.
    """

    def __init__(self, notes: list[str], same_people: bool = False) -> None:
        self._notes = notes
        self._same_people = same_people
        self._registries: dict[Path, Registry | None] = {}
        self._homes: dict[tuple[Path, bool], list[Path]] = {}
        self._is_study = cache(is_study)
        self._seed = cache(_seed_of)
        self._met: set[str] = set()

    def home(self, path: Path, record: Record) -> Path | None:
        """The study, dataset or folder with a registry whose participants this file's are."""
        homes = self._homes_of(path)
        is_filed_here = homes and record and normalised(path).parts[-3:-1] == ("data", record["participant"])
        if record and not is_filed_here:
            if origin := self._origin(record):
                return origin
            if homes and self._is_study(homes[0]) and self._seed(homes[0]) != record.get("seed"):
                return None  # it was brought from a study that is out of reach
        return homes[0] if homes else None

    def registries(self, path: Path, record: Record) -> list[Registry]:
        """Those that the file answers to, that of its `home` first."""
        folders = [self.home(path, record), *self._homes_of(path), self._origin(record)]
        found = list(filter(None, map(self._registry, filter(None, dict.fromkeys(folders)))))
        for registry in found[1:]:
            self._note(f"Any exclusions in {registry.path} apply too.")
        return found

    def turns_away(self, path: Path, record: Record | None = None) -> str:
        """Why a session's file is left out; empty if it is not, or if only its rows can tell.

        Without the `record`, the file is known by its name, and only in its participant's folder. It is not opened,
        so a session that is left out may be damaged.
        """
        named = named_session(path)
        if record:
            participant, number = record["participant"], record["session"]
        elif named and named[0] == tidy_id(path.absolute().parent.name):
            participant, number = named
        else:
            return ""
        for registry in self.registries(path, record or {}):
            if why := self._why(registry, participant, number, {number} if record else set()):
                return why
        return ""

    def admit(self, tables: list[Table]) -> list[Table]:
        """The tables without the rows that are left out, and without those that then have none."""
        own_registries = [self.registries(table.path, table.record) for table in tables]
        in_play = list(filter(None, self._registries.values()))
        if not in_play:
            return tables
        sessions = [_sessions_in(table) for table in tables]
        refused: list[set[Key]] = [set() for _ in tables]
        for registry in in_play:
            bound = [index for index, found in enumerate(own_registries) if registry in found or not found]
            if self._same_people:  # a person is out of every study, but each study has its own session 1
                for index in set(range(len(tables))) - set(bound):
                    refused[index] |= {cells for cells, key in sessions[index].items() if self._why(registry, key[0])}
            labels = defaultdict[str, set[str]](set)
            for index in bound:
                for participant, session in sessions[index].values():
                    labels[participant].add(session)
            for note in match_tables(registry, labels, self._met):
                self._note(note)
            for index in bound:
                for cells, (participant, session) in sessions[index].items():
                    if self._why(registry, participant, session, labels[participant]):
                        refused[index].add(cells)
        for table, registries, keys in zip(tables, own_registries, refused, strict=True):
            if keys and not registries:
                self._note(
                    f"That also holds for {', '.join(sorted({key[0] for key in keys}))} in {table.path.name}. If those "
                    "rows are someone else's, put a participants.csv of its own beside that file."
                )
        admitted = [_without(table, keys) for table, keys in zip(tables, refused, strict=True)]
        self._note_namesakes(admitted)
        return [table for table in admitted if len(table.cells)]

    def note_unmatched(self) -> None:
        """Once everything has passed: name the exclusions outside studies that matched no one."""
        for registry in filter(None, self._registries.values()):
            if not self._is_study(registry.folder) and (rows := registry.exclusions_of_no_one(self._met)):
                self._note(f"{registry.path} leaves out {', '.join(rows)}, but these data have no such ID.")

    def _homes_of(self, path: Path) -> list[Path]:
        """The studies, datasets and folders with a registry that hold this file, nearest first."""
        homes = self._homes_from(normalised(path).parent)
        if any(map(self._is_study, homes)):
            return homes
        return list(dict.fromkeys([*homes, *self._homes_from(path.resolve().parent)]))  # a link may lead into one

    def _homes_from(self, folder: Path, below_is_study: bool = False) -> list[Path]:
        if (folder, below_is_study) not in self._homes:
            is_a_study = self._is_study(folder)
            try:
                is_home = is_a_study or is_bids(folder) or (registry_file(folder) and self._registry(folder.resolve()))
            except spreadsheets.NotATableError as error:
                if not below_is_study:
                    raise
                is_home = None  # the study has a registry of its own, so this one is likely about something else
                self._note(f"Not read: {error}")
            homes = [folder.resolve()] if is_home and not (is_a_study and below_is_study) else []
            if folder != folder.parent:
                homes += self._homes_from(folder.parent, below_is_study or is_a_study)
            self._homes[folder, below_is_study] = homes
        return self._homes[folder, below_is_study]

    def _origin(self, record: Record) -> Path | None:
        """The study that a session ran in, if it is still there. Another that has taken its name has another seed."""
        if "study" not in record:
            return None
        study = Path(record["study"])
        return study if self._is_study(study) and self._seed(study) == record.get("seed") else None

    def _registry(self, folder: Path) -> Registry | None:
        if folder not in self._registries:
            self._registries[folder] = self._open(folder)
        return self._registries[folder]

    def _open(self, folder: Path) -> Registry | None:
        path = registry_file(folder)
        if path is None:
            if is_study(folder):
                self._note(f"{folder} has no participants.csv, so everyone in it is read.")
            return None
        try:
            registry = Registry(folder, required=["participant"])
        except RuleshiftError:
            if is_study(folder) or any(map(has_exclusions, spreadsheets.read_sheets(path).values())):
                raise
            self._note(f"{path} is not read: it does not have a row for each participant, in a column of that name.")
            return None
        if is_study(folder):
            self._notes += match_study(registry)
        if registry.other_sheets:
            self._note(f"Not read in {path.name}: the sheets {', '.join(registry.other_sheets)}.")
        return registry

    def _why(self, registry: Registry, participant: str, session: str = "", known: Collection[str] = ()) -> str:
        participant = participant.removeprefix(f"{registry.folder.name}/")  # as a table that we gave may have it
        self._met.add(participant)
        if reason := registry.why_left_out(participant):
            return self._note(f"{participant} is left out ({reason}).")
        if session and (reason := registry.excluded_sessions(participant, known).get(session, "")):
            return self._note(f"Session {session} of {participant} is left out ({reason}).")
        return ""

    def _note_namesakes(self, tables: list[Table]) -> None:
        if not any(registry.left_out for registry in filter(None, self._registries.values())):
            return
        admitted = {table.identify(cell) for table in tables for cell in table.cells["participant"].unique()}
        for registry in filter(None, self._registries.values()):
            for name in sorted(filter(registry.why_left_out, admitted)):
                self._note(
                    f"{name} is left out of {registry.folder.name}, but the {name} of another study is read. If they "
                    "are one person, add --same-people."
                )

    def _note(self, note: str) -> str:
        if note not in self._notes:
            self._notes.append(note)
        return note


def _seed_of(study: Path) -> object:
    try:
        return read_toml(study / "study.toml").get("seed")
    except RuleshiftError:  # an analysis does not need the settings
        return None


def _sessions_in(table: Table) -> dict[Key, Key]:
    """For each pair of `participant` and `session` cells in a table, the ID and the session that they mean."""
    meant = {}
    for participant, session in dict.fromkeys(_pairs(table.cells)):
        name = table.identify(participant).removesuffix(" (pilot)")  # as a table that we gave may have it
        if name and name.casefold() != "participant":
            meant[participant, session] = name, plain(session)
    return meant


def _pairs(cells: pd.DataFrame) -> Iterable[Key]:
    sessions = cells["session"].to_numpy(object) if "session" in cells else ["1"] * len(cells)
    return zip(cells["participant"].to_numpy(object), sessions, strict=True)


def _without(table: Table, refused: set[Key]) -> Table:
    if not refused:
        return table
    return table._replace(cells=table.cells[[pair not in refused for pair in _pairs(table.cells)]])
