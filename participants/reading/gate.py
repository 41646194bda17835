"""The one gate that trials pass on their way to any output. It turns away what a registry leaves out."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from ruleshift.participants.reading.homes import Homes, note_once
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.registry.matching import match_tables
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.records import Record, is_study, named_session
from ruleshift.participants.storage.parsing import plain

Key = tuple[str, str]
"""A participant and a session."""


@dataclass
class _Candidate:
    """A table at the gate."""

    table: Table
    registries: list[Registry]
    sessions: dict[Key, Key] = field(default_factory=dict)
    """For each pair of `participant` and `session` cells, the ID and the session that they mean."""
    refused: set[Key] = field(default_factory=set)
    """The pairs of cells whose rows are left out."""

    def answers_to(self, registry: Registry) -> bool:
        """A table with no registry above it answers to those of all the tables that it is read with."""
        return registry in self.registries or not self.registries

    def admitted(self) -> Table:
        if not self.refused:
            return self.table
        is_kept = [pair not in self.refused for pair in _pairs(self.table.cells)]
        return self.table._replace(cells=self.table.cells[is_kept])


class Gate:
    """Applies the registries that each file answers to, which `homes` finds. `notes` says who is left out.

    With `same_people`, whoever is left out of one study is left out of all.
    """

    def __init__(self, notes: list[str], same_people: bool = False) -> None:
        self.homes = Homes(notes)
        self._notes = notes
        self._same_people = same_people
        self._ids_met: set[str] = set()

    def turns_away(self, path: Path, record: Record | None = None) -> str:
        """Why a session's file is left out; empty if it is not, or if only its rows can tell.

        Without the `record`, the file is known by its name, and only in its participant's folder. It is not opened,
        so a session that is left out may be damaged.
        """
        if record:
            participant = record["participant"]
            session = record["session"]
            known_sessions = {session}
        else:
            named = named_session(path)
            if named is None or named[0] != tidy_id(path.absolute().parent.name):
                return ""
            participant, session = named
            known_sessions = set()
        for registry in self.homes.registries(path, record or {}):
            reason = self._why_left_out(registry, participant, session, known_sessions)
            if reason:
                return reason
        return ""

    def admit(self, tables: list[Table]) -> list[Table]:
        """The tables without the rows that are left out, and without those that then have none."""
        candidates = [_Candidate(table, self.homes.registries(table.path, table.record)) for table in tables]
        registries = self.homes.registries_so_far()
        if not registries:
            return tables
        for candidate in candidates:
            candidate.sessions = _sessions_in(candidate.table)

        for registry in registries:
            if self._same_people:
                self._refuse_people(registry, [other for other in candidates if not other.answers_to(registry)])
            self._refuse_sessions(registry, [bound for bound in candidates if bound.answers_to(registry)])

        for candidate in candidates:
            if candidate.refused and not candidate.registries:
                self._note_borrowed_exclusions(candidate)
        admitted = [candidate.admitted() for candidate in candidates]
        self._note_namesakes(admitted, registries)
        return [table for table in admitted if len(table.cells) > 0]

    def note_unmatched(self) -> None:
        """Once everything has passed, name the exclusions outside studies that matched no one."""
        for registry in self.homes.registries_so_far():
            if is_study(registry.folder):
                continue
            unmatched = registry.exclusions_of_no_one(self._ids_met)
            if unmatched:
                self._note(f"{registry.path} leaves out {', '.join(unmatched)}, but these data have no such ID.")

    def _refuse_people(self, registry: Registry, candidates: list[_Candidate]) -> None:
        """Apply a registry to other studies. Each has its own session 1, so only whole people are left out."""
        for candidate in candidates:
            for cells, (participant, _) in candidate.sessions.items():
                if self._why_left_out(registry, participant):
                    candidate.refused.add(cells)

    def _refuse_sessions(self, registry: Registry, candidates: list[_Candidate]) -> None:
        """Apply a registry to the tables that answer to it."""
        sessions_of = defaultdict[str, set[str]](set)
        for candidate in candidates:
            for participant, session in candidate.sessions.values():
                sessions_of[participant].add(session)
        for note in match_tables(registry, sessions_of, self._ids_met):
            self._note(note)
        for candidate in candidates:
            for cells, (participant, session) in candidate.sessions.items():
                if self._why_left_out(registry, participant, session, sessions_of[participant]):
                    candidate.refused.add(cells)

    def _why_left_out(
        self, registry: Registry, participant: str, session: str = "", known_sessions: Collection[str] = ()
    ) -> str:
        """The sentence that says so, which also becomes a note. It is empty for a session that is not left out."""
        # A table that an analysis wrote may have the study's name before an ID.
        participant = participant.removeprefix(f"{registry.folder.name}/")
        self._ids_met.add(participant)
        who = participant
        reason = registry.why_left_out(participant)
        if session and not reason:
            who = f"Session {session} of {participant}"
            reason = registry.excluded_sessions(participant, known_sessions).get(session, "")
        if not reason:
            return ""
        sentence = f"{who} is left out ({reason})."
        self._note(sentence)
        return sentence

    def _note_borrowed_exclusions(self, candidate: _Candidate) -> None:
        people = sorted({participant for participant, _ in candidate.refused})
        self._note(
            f"That also holds for {', '.join(people)} in {candidate.table.path.name}. If those rows are someone "
            "else's, put a participants.csv of its own beside that file."
        )

    def _note_namesakes(self, admitted: list[Table], registries: list[Registry]) -> None:
        """Warn of an ID that one study leaves out and another still brings in."""
        if not any(registry.left_out for registry in registries):
            return
        people = set[str]()
        for table in admitted:
            people.update(map(table.identify, table.cells["participant"].unique()))
        for registry in registries:
            for name in sorted(filter(registry.why_left_out, people)):
                self._note(
                    f"{name} is left out of {registry.folder.name}, but the {name} of another study is read. If they "
                    "are one person, add --same-people."
                )

    def _note(self, note: str) -> None:
        note_once(self._notes, note)


def _sessions_in(table: Table) -> dict[Key, Key]:
    sessions = {}
    for participant, session in dict.fromkeys(_pairs(table.cells)):
        name = table.identify(participant).removesuffix(" (pilot)")  # A table that an analysis wrote may have that.
        is_repeated_header = name.casefold() == "participant"
        if name and not is_repeated_header:
            sessions[participant, session] = (name, plain(session))
    return sessions


def _pairs(cells: pd.DataFrame) -> Iterable[Key]:
    """Each row's `participant` and `session` cells. A table without sessions has only session 1."""
    sessions = cells["session"].to_numpy(object) if "session" in cells else ["1"] * len(cells)
    return zip(cells["participant"].to_numpy(object), sessions, strict=True)
