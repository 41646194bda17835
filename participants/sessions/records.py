"""Finding a study's sessions: their folders, the names of their files, their records and their locks.

A session's log is ``data/<participant>/<participant>_<task>_<session>.csv``. Its record is the JSON file of the same
name, which says how the session was set up and how it ended.
"""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from filelock import FileLock, Timeout
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.ids import likeness, tidy_id
from ruleshift.participants.storage.durable import replace_file
from ruleshift.participants.storage.spreadsheets import read_text

if TYPE_CHECKING:
    from ruleshift.participants.schema import Schema

FORMAT = 1
IN_BIDS = "RuleshiftRecord"  # the record's key in the sidecar of a BIDS events file
_SESSION_LABEL = re.compile(r"_((?:pilot)?\d+)(?![^\W_])")  # such as _2 or _pilot1, with no letter or digit after it

Source = Literal["real", "pilot", "simulated"]
Record = dict[str, Any]


# Folders


def participant_folders(study: Path) -> list[Path]:
    return sorted(path for path in study.glob("data/*") if path.is_dir())


def is_study(folder: Path) -> bool:
    return os.path.isfile(folder / "study.toml")  # noqa: PTH113 (Path.is_file raises where we may not look)


def is_bids(folder: Path) -> bool:
    return (folder / "dataset_description.json").is_file()


def normalised(path: Path) -> Path:
    """The absolute path without any '..'. Unlike `resolve`, this does not follow links."""
    return Path(os.path.normpath(path.absolute()))


def enclosing_folders(path: Path) -> list[Path]:
    """The folders above a file, nearest first: along its path as given, and then where any links in it lead."""
    return list(dict.fromkeys([*normalised(path).parents, *path.resolve().parents]))


# The names of a session's files


class SessionName(NamedTuple):
    """The parts of a file name such as 'p01_reversal_2_events.tsv', whose `ending` is '_events.tsv'."""

    participant: str
    task: str
    session: str
    ending: str

    @property
    def log_name(self) -> str:
        return f"{self.participant}_{self.task}_{self.session}.csv"


def session_name(path: Path) -> SessionName | None:
    """The parts of the name of a session's file, or of a copy such as 'p01_reversal_2 (1).csv'.

    The name must hold a task that is installed, or the task of the record that lies beside the file. So a lab's
    'p01_notes_1.csv' gives None. The file itself is not opened, and need not exist.
    """
    # An ID may itself hold something like '_2', so the last label that follows a task's name is the session.
    for label in reversed(list(_SESSION_LABEL.finditer(path.name))):
        participant_and_task = path.name[: label.start()]
        log = path.with_name(f"{path.name[: label.end()]}.csv")
        for task in _possible_tasks(log, participant_and_task):
            participant = participant_and_task.removesuffix(f"_{task}")
            if participant and participant != participant_and_task:
                return SessionName(participant, task, session=label[1], ending=path.name[label.end() :])
    return None


def _possible_tasks(log: Path, participant_and_task: str) -> Iterator[str]:
    """The tasks that a log's name may hold, the surest first, since IDs and tasks can both have underscores."""
    from ruleshift.participants.schema import SCHEMAS  # It needs pandas, which `init` does without.

    after_folder_name = participant_and_task.removeprefix(f"{log.parent.name}_")
    if after_folder_name in SCHEMAS:
        yield after_folder_name
    with suppress(RuleshiftError, OSError, KeyError):  # a damaged record is reported when its session is read
        yield read_record(log)["task"]
    yield from SCHEMAS


def is_log(path: Path) -> bool:
    """Whether a file has exactly the name of a session's log. A copy has a longer name."""
    name = session_name(path)
    return name is not None and name.ending.lower() == ".csv"


def named_session(path: Path) -> tuple[str, str] | None:
    """The participant's tidied ID and the session, by `session_name`."""
    name = session_name(path)
    return (tidy_id(name.participant), name.session) if name else None


def session_labels(study: Path, participant: str) -> set[str]:
    """The sessions and pilots of which the participant's folder has any file."""
    names = [session_name(path) for path in (study / "data" / participant).glob("*")]
    return {name.session for name in names if name}


def beside(log: Path, kind: Literal["events", "actions", "gaze"]) -> Path:
    """The path of another file of the log's session."""
    return log.with_name(f"{log.stem}_{kind}.tsv")


def next_log(study: Path, participant: str, task: str, source: Source) -> tuple[str, Path]:
    """The label and log path of the participant's next session. Pilots are counted apart: pilot1, pilot2.

    A number is not used again as long as any file of its session is left.
    """
    folder = study / "data" / participant
    prefix = "pilot" if source == "pilot" else ""
    numbered_file = re.compile(rf".*_{re.escape(task)}_{prefix}(\d+)[._].*")
    matches = [numbered_file.fullmatch(path.name) for path in folder.glob("*")]
    highest = max((int(match[1]) for match in matches if match), default=0)
    session = f"{prefix}{highest + 1}"
    return session, folder / f"{participant}_{task}_{session}.csv"


# Records


def read_record(log: Path) -> Record:
    """The record of the session that wrote `log`; empty for a table that has none."""
    path = log.with_suffix(".json")
    if not path.is_file():
        return {}
    text = read_text(path)
    if '"ruleshift_format"' not in text:  # another program's file, which need not even be valid JSON
        return {}
    try:
        content = json.loads(text)
    except json.JSONDecodeError as error:
        raise RuleshiftError(f"{path} is damaged: {error}. Mend it, or move it away from its log.") from error
    record = content.get(IN_BIDS, content)
    if record["ruleshift_format"] != FORMAT:
        raise RuleshiftError(
            f"{path} has format {record['ruleshift_format']!r}, and this version reads {FORMAT}. Upgrade ruleshift."
        )
    return record


def encode_record(record: Record) -> bytes:
    return json.dumps(record, indent=1, ensure_ascii=False).encode(errors="backslashreplace")


def write_record(log: Path, record: Record) -> None:
    replace_file(log.with_suffix(".json"), encode_record(record))


def sessions_of(study: Path, participant: str, *, pilots: bool = False) -> dict[Path, Record]:
    """The record of each of a participant's sessions, in order, by its log. With `pilots`, of their pilots instead."""
    sessions = {}
    for log in natsorted((study / "data" / participant).glob("*.csv")):
        record = read_record(log)
        if not record:
            continue
        is_pilot = record["source"] == "pilot"
        if is_pilot == pilots:
            sessions[log] = record
    return sessions


def schema_if_installed(task: str) -> "Schema | None":
    """The schema of a session's task. A session can be listed and its rewards counted without one."""
    from ruleshift.participants.schema import SCHEMAS  # It needs pandas, which `init` does without.

    try:
        return SCHEMAS[task]
    except RuleshiftError:  # the task is not installed, or its module is broken
        return None


def clock_zero(record: Record) -> datetime:
    """When the session's clock read 0. Records of 0.2.0 have only `started`, which is a few seconds later."""
    return datetime.fromisoformat(record.get("clock_zero") or record["started"])


def is_finished(record: Record) -> bool:
    """Whether a session ran its course. Where sessions are not counted, Escape is the usual way to end one."""
    if record["ended"] == "escape":
        return record.get("settings", {}).get("sessions") == 0
    return record["ended"] in ("completed", "reward_cap")


# Locks


class InSessionError(RuleshiftError):
    """The participant is at a rig now."""


@contextmanager
def at_the_rig(study: Path, participant: str, wait_s: float = 1) -> Iterator[None]:
    """Keep every other run from this participant. The system frees the lock if this process dies."""
    lock = FileLock(study / ".running" / f"{likeness(participant)}.lock")
    try:
        lock.acquire(timeout=wait_s)
    except Timeout as error:
        raise InSessionError(f"{participant!r} is in a session now, here or at another rig.") from error
    try:
        yield
    finally:
        lock.release()
