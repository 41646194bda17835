"""Who has done what in a study, how its design is filled, and what comes next."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from ruleshift.experiments.study import Study, load_study
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.records import Record, Source, at_the_rig, is_finished, participant_folders, sessions_of
from ruleshift.participants.registry import Registry, why_left_out
from ruleshift.participants.rows import count_trials, parse_rows, whole_lines


@dataclass
class Status:
    participants: pd.DataFrame
    """Their conditions, finished `sessions`, `trials`, `pilots`, the `last` session's date, and what is `next`."""
    balance: pd.DataFrame
    """For each cell of the design, those `enrolled` and those `finished`. Empty if there is one cell."""
    newcomer: dict[str, str]
    """The conditions that the next new participant will get."""


def status(folder: str | PathLike[str]) -> Status:
    study = load_study(folder)
    registry, factors = Registry(study.folder), list(study.cells[0])
    names = dict.fromkeys([*registry.entries, *(path.name for path in participant_folders(study.folder))])
    people = pd.DataFrame(
        [_progress(study, registry, name) for name in names],
        columns=["participant", "source", *factors, "sessions", "trials", "pilots", "last", "next"],
    )
    source: Source = "simulated" if set(people["source"]) - {""} == {"simulated"} else "real"
    places, done = registry.places(source, study.cells), people[people["next"] == "done"]
    balance = [
        cell | {"enrolled": places.count(cell), "finished": (done[factors] == pd.Series(cell)).all(axis=1).sum()}
        for cell in study.cells
        if len(study.cells) > 1
    ]
    return Status(people, pd.DataFrame(balance), places.take({}, study.settings.seed) or {})


def counted_sessions(registry: Registry, participant: str) -> dict[Path, Record]:
    """Those that are neither pilots nor excluded."""
    excluded, records = registry.excluded_sessions(participant), sessions_of(registry.path.parent, participant)
    return {log: record for log, record in records.items() if record["session"] not in excluded}


def _progress(study: Study, registry: Registry, name: str) -> dict[str, object]:
    entry, records = registry.entries.get(name, {}), counted_sessions(registry, name)
    wanted = (load_study(study.folder, participant=name) if entry.get("settings") else study).settings.sessions
    done, last = sum(map(is_finished, records.values())), [{}, *records.values()][-1]
    if reason := why_left_out(entry):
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
        "pilots": len(sessions_of(study.folder, name, pilots=True)),
        "last": last.get("started", "")[:10],
        "next": coming,
    }


def _trials(log: Path) -> int:
    return count_trials(parse_rows(whole_lines(log.read_bytes())))


def _is_running(study: Study, name: str) -> bool:
    try:
        with at_the_rig(study.folder, name, wait_s=0):
            return False
    except RuleshiftError:
        return True
    except OSError:  # a copy that cannot be written
        return False
