"""Who has done what in a study, how its design is filled, and what comes next."""

from dataclasses import dataclass
from html import escape
from os import PathLike
from pathlib import Path

import pandas as pd

from ruleshift.core.wording import count
from ruleshift.experiments.study.folder import Study, load_study
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.enrolment import Enrolment
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.reading_back import count_trials, read_rows
from ruleshift.participants.sessions.records import (
    InSessionError,
    Record,
    Source,
    at_the_rig,
    is_finished,
    participant_folders,
    session_labels,
    sessions_of,
)
from ruleshift.participants.sessions.rescue import take_back

_MOST_ROWS_IN_A_NOTEBOOK = 60


@dataclass
class Status:
    """How far a study has come.

    Parameters
    ----------
    participants : pandas.DataFrame
        A row for each ``participant``, with their ``source``, a column for each between-participant factor, their
        finished ``sessions``, their ``trials``, their ``pilots``, the date of the ``last`` session, and what is
        ``next``. Pilots and excluded sessions count in no other column.
    balance : pandas.DataFrame
        A row for each cell of the design, with a column for each factor, and the numbers ``enrolled`` and
        ``finished``. It is empty if the design has one cell.
    newcomer : dict of str to str
        The conditions that the next new participant will get.
    notes : list of str
        What was rescued and has been taken back, and who has sessions but no row in the registry.
    """

    participants: pd.DataFrame
    balance: pd.DataFrame
    newcomer: dict[str, str]
    notes: list[str]

    def __repr__(self) -> str:
        return f"<Status: {self._summary()}>"

    def _repr_html_(self) -> str:
        sentences = [f"{self._summary()}.", *self.notes]
        if self.newcomer:
            conditions = "; ".join(f"{factor}: {level}" for factor, level in self.newcomer.items())
            sentences.append(f"The next newcomer gets {conditions}.")
        parts = [f"<p>{escape(sentence)}</p>" for sentence in sentences]
        for table in (self.participants, self.balance):
            if len(table):
                parts.append(table.to_html(index=False, escape=True, max_rows=_MOST_ROWS_IN_A_NOTEBOOK))
        return "\n".join(parts)

    def _summary(self) -> str:
        people = self.participants
        done = (people["next"] == "done").sum()
        sessions = int(people["sessions"].sum())
        return f"{count(len(people), 'participant')}, {done} done, {count(sessions, 'finished session')}"


def status(folder: str | PathLike[str]) -> Status:
    """Tell who has done what in a study, how its conditions are balanced, and what comes next.

    Files that were rescued on this computer are first taken back into the study.

    Parameters
    ----------
    folder : str or path
        The study's folder.

    Returns
    -------
    Status
        The tables ``participants`` and ``balance``, the conditions of the next ``newcomer``, and any ``notes``.
    """
    study = load_study(folder)
    notes: list[str] = []
    take_back(study.folder, notes)
    enrolment = Enrolment(study.folder, study.cells)
    registry = enrolment.registry
    unlisted = [name for name in enrolment.entries if registry.listed_as(name) not in registry.entries]
    if unlisted:
        notes.append(f"{registry.path.name} has no row for {', '.join(unlisted)}. Their records stand in for it.")

    people = pd.DataFrame(
        [_progress(study, enrolment, name) for name in _everyone(study, enrolment)],
        columns=["participant", "source", *study.cells[0], "sessions", "trials", "pilots", "last", "next"],
    )
    is_simulated = set(people["source"]) - {""} == {"simulated"}
    source: Source = "simulated" if is_simulated else "real"
    places = enrolment.places(source)
    balance = []
    if len(study.cells) > 1:
        for cell in study.cells:
            balance.append({**cell, "enrolled": places.count(cell), "finished": _count_finished(people, cell)})
    newcomer = places.take({}, study.settings.seed) or {}
    return Status(people, pd.DataFrame(balance), newcomer, notes)


def counted_sessions(registry: Registry, participant: str) -> dict[Path, Record]:
    """The record of each of a participant's sessions that is neither a pilot nor excluded, by its log."""
    excluded = registry.excluded_sessions(participant)
    records = sessions_of(registry.path.parent, participant)
    return {log: record for log, record in records.items() if record["session"] not in excluded}


def _everyone(study: Study, enrolment: Enrolment) -> list[str]:
    """Those who are enrolled, and then those who have only had pilots."""
    names = list(enrolment.entries)
    for path in participant_folders(study.folder):
        if path.name not in enrolment.entries and session_labels(study.folder, path.name):
            names.append(path.name)
    return names


def _count_finished(people: pd.DataFrame, cell: Entry) -> int:
    counted = people["next"] == "done"
    for factor, level in cell.items():
        counted &= people[factor] == level
    return int(counted.sum())


def _progress(study: Study, enrolment: Enrolment, name: str) -> dict[str, object]:
    """One row of the table of participants."""
    entry = enrolment.entries.get(name, {})
    records = counted_sessions(enrolment.registry, name)
    last = list(records.values())[-1] if records else {}
    finished = sum(is_finished(record) for record in records.values())
    settings = study.settings
    if entry.get("settings"):
        settings = load_study(study.folder, participant=name).settings
    coming = (
        enrolment.registry.why_left_out(name)
        or _about_an_unfinished_session(study, name, last)
        or _sessions_to_go(settings.sessions, finished)
    )
    return {
        "participant": name,
        **{column: entry.get(column, "") for column in ("source", *study.cells[0])},
        "sessions": finished,
        "trials": sum(_trials_in(log, record) for log, record in records.items()),
        "pilots": sum(label.startswith("pilot") for label in session_labels(study.folder, name)),
        "last": last.get("started", "")[:10],
        "next": coming,
    }


def _about_an_unfinished_session(study: Study, name: str, last: Record) -> str | None:
    if not last:
        return None
    if not last["ended"] and _is_running(study, name):
        return f"session {last['session']} is running"
    if not is_finished(last) and not last.get("closed"):
        return f"resume or close session {last['session']} ({last['ended'] or 'killed'})"
    return None


def _sessions_to_go(wanted: int, finished: int) -> str:
    if wanted == 0:  # the study sets no limit
        return "run"
    if finished >= wanted:
        return "done"
    return f"run ({wanted - finished} to go)"


def _trials_in(log: Path, record: Record) -> int:
    """A session that was killed, or still runs, has no total in its record."""
    if "finished" in record:
        return record["trials"]
    return count_trials(read_rows(log))


def _is_running(study: Study, name: str) -> bool:
    try:
        with at_the_rig(study.folder, name, wait_s=0):
            return False
    except InSessionError:
        return True
    except OSError:  # the study is a copy that cannot be written
        return False
