"""Where a study keeps its sessions, and the JSON record that lies beside each log."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from natsort import natsorted

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.ids import likeness, tidy_id
from ruleshift.participants.storage.durable import replace_file
from ruleshift.participants.storage.spreadsheets import read_text

FORMAT = 1
IN_BIDS = "RuleshiftRecord"  # its key in the sidecar of an events file
SESSION_NAME = re.compile(r"(?P<participant>.+)_(?:wcst|wpt)_(?P<session>(?:pilot)?\d+)(?![^\W_])")

Source = Literal["real", "pilot", "simulated"]
Record = dict[str, Any]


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


def named_session(path: Path) -> tuple[str, str] | None:
    """The participant and session in the name of a session's file, or of a copy such as 'p01_wpt_2 (1).csv'."""
    match = SESSION_NAME.match(path.name)
    return (tidy_id(match["participant"]), match["session"]) if match else None


def session_labels(study: Path, participant: str) -> set[str]:
    """The sessions and pilots of which the participant's folder has any file."""
    names = map(named_session, (study / "data" / participant).glob("*"))
    return {name[1] for name in names if name}


def beside(log: Path, kind: Literal["events", "actions", "gaze"]) -> Path:
    return log.with_name(f"{log.stem}_{kind}.tsv")


def next_log(study: Path, participant: str, task: str, source: Source) -> tuple[str, Path]:
    """The label and log path of the participant's next session. Pilots are counted apart: pilot1, pilot2."""
    folder = study / "data" / participant
    prefix = "pilot" if source == "pilot" else ""
    pattern = re.compile(rf".*_{task}_{prefix}(\d+)[._].*")
    taken = [int(match[1]) for path in folder.glob("*") if (match := pattern.fullmatch(path.name))]
    session = f"{prefix}{max(taken, default=0) + 1}"
    return session, folder / f"{participant}_{task}_{session}.csv"


def read_record(log: Path) -> Record:
    """The record of the session that wrote `log`; empty for a table that has none."""
    path = log.with_suffix(".json")
    if not path.is_file():
        return {}
    text = read_text(path)
    if '"ruleshift_format"' not in text:
        return {}
    try:
        record = (found := json.loads(text)).get(IN_BIDS, found)
    except json.JSONDecodeError as error:
        raise RuleshiftError(f"{path} is damaged: {error}. Mend it, or move it away from its log.") from error
    if record["ruleshift_format"] != FORMAT:
        raise RuleshiftError(
            f"{path} has format {record['ruleshift_format']!r}, and this version reads {FORMAT}. Upgrade ruleshift."
        )
    return record


def clock_zero(record: Record) -> datetime:
    """When the session's clock read 0. Records of 0.2.0 have only `started`, which is a few seconds later."""
    return datetime.fromisoformat(record.get("clock_zero") or record["started"])


def encode_record(record: Record) -> bytes:
    return json.dumps(record, indent=1, ensure_ascii=False).encode(errors="backslashreplace")


def write_record(log: Path, record: Record) -> None:
    replace_file(log.with_suffix(".json"), encode_record(record))


def sessions_of(study: Path, participant: str, *, pilots: bool = False) -> dict[Path, Record]:
    """A participant's sessions, or else their pilots, in order."""
    records = {log: read_record(log) for log in natsorted((study / "data" / participant).glob("*.csv"))}
    return {log: record for log, record in records.items() if record and (record["source"] == "pilot") == pilots}


def is_finished(record: Record) -> bool:
    """Whether a session ran its course. Where sessions are not counted, Escape is the usual way to end one."""
    if record["ended"] == "escape":
        return record.get("settings", {}).get("sessions") == 0
    return record["ended"] in ("completed", "reward_cap")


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
