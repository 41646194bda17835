"""Who has done what in a study, how its design is filled, and what comes next."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from ruleshift.experiments.study.folder import Study, load_study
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


@dataclass
class Status:
    participants: pd.DataFrame
    """Their conditions, finished `sessions`, `trials`, `pilots`, the `last` session's date, and what is `next`."""
    balance: pd.DataFrame
    """For each cell of the design, those `enrolled` and those `finished`. Empty if there is one cell."""
    newcomer: dict[str, str]
    """The conditions that the next new participant will get."""
    notes: list[str]
    """What was rescued and has been taken back, and who has sessions but no row."""


def status(folder: str | PathLike[str]) -> Status:
    study = load_study(folder)
    notes: list[str] = []
    take_back(study.folder, notes)
    enrolment, factors = Enrolment(study.folder, study.cells), list(study.cells[0])
    registry = enrolment.registry
    if unlisted := [name for name in enrolment.entries if registry.listed_as(name) not in registry.entries]:
        notes.append(f"{registry.path.name} has no row for {', '.join(unlisted)}. Their records stand in for it.")
    folders = [path.name for path in participant_folders(study.folder) if path.name not in enrolment.entries]
    names = [*enrolment.entries, *(name for name in folders if session_labels(study.folder, name))]
    people = pd.DataFrame(
        [_progress(study, enrolment, name) for name in names],
        columns=["participant", "source", *factors, "sessions", "trials", "pilots", "last", "next"],
    )
    source: Source = "simulated" if set(people["source"]) - {""} == {"simulated"} else "real"
    places, done = enrolment.places(source), people[people["next"] == "done"]
    balance = [
        cell | {"enrolled": places.count(cell), "finished": (done[factors] == pd.Series(cell)).all(axis=1).sum()}
        for cell in study.cells
        if len(study.cells) > 1
    ]
    return Status(people, pd.DataFrame(balance), places.take({}, study.settings.seed) or {}, notes)


def counted_sessions(registry: Registry, participant: str) -> dict[Path, Record]:
    """Those that are neither pilots nor excluded."""
    excluded, records = registry.excluded_sessions(participant), sessions_of(registry.path.parent, participant)
    return {log: record for log, record in records.items() if record["session"] not in excluded}


def _progress(study: Study, enrolment: Enrolment, name: str) -> dict[str, object]:
    entry, records = enrolment.entries.get(name, {}), counted_sessions(enrolment.registry, name)
    wanted = (load_study(study.folder, participant=name) if entry.get("settings") else study).settings.sessions
    done, last = sum(map(is_finished, records.values())), [{}, *records.values()][-1]
    if reason := enrolment.registry.why_left_out(name):
        coming = reason
    elif last and not last["ended"] and _is_running(study, name):
        coming = f"session {last['session']} is running"
    elif last and not is_finished(last) and not last.get("closed"):
        coming = f"resume or close session {last['session']} ({last['ended'] or 'killed'})"
    else:
        coming = "done" if 0 < wanted <= done else f"run ({wanted - done} to go)" if wanted else "run"
    return {
        "participant": name,
        **{column: entry.get(column, "") for column in ("source", *study.cells[0])},
        "sessions": done,
        "trials": sum(record["trials"] if "finished" in record else _trials(log) for log, record in records.items()),
        "pilots": sum(label.startswith("pilot") for label in session_labels(study.folder, name)),
        "last": last.get("started", "")[:10],
        "next": coming,
    }


def _trials(log: Path) -> int:
    return count_trials(read_rows(log))


def _is_running(study: Study, name: str) -> bool:
    try:
        with at_the_rig(study.folder, name, wait_s=0):
            return False
    except InSessionError:
        return True
    except OSError:  # a copy that cannot be written
        return False
