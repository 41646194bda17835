"""Where a study keeps its sessions, and the JSON record that lies beside each log."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from natsort import natsorted

from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import likeness
from ruleshift.participants.sheet import read_text

FORMAT = 1
IN_BIDS = "RuleshiftRecord"  # its key in the sidecar of an events file

Source = Literal["real", "pilot", "simulated"]
Record = dict[str, Any]


def participant_folders(study: Path) -> list[Path]:
    return sorted(path for path in study.glob("data/*") if path.is_dir())


def study_of(log: Path) -> Path:
    """The study's folder, or that of the BIDS dataset. A log that was moved may have neither."""
    folders = log.absolute().parents
    return folders[min(3 if log.name.endswith("_events.tsv") else 2, len(folders) - 1)]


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


def encode_record(record: Record) -> bytes:
    return json.dumps(record, indent=1, ensure_ascii=False).encode(errors="backslashreplace")


def sessions_of(study: Path, participant: str, *, pilots: bool = False) -> dict[Path, Record]:
    """A participant's sessions, or else their pilots, in order."""
    records = {log: read_record(log) for log in natsorted((study / "data" / participant).glob("*.csv"))}
    return {log: record for log, record in records.items() if record and (record["source"] == "pilot") == pilots}


def is_finished(record: Record) -> bool:
    """Whether a session ran its course. Where sessions are not counted, Escape is the usual way to end one."""
    if record["ended"] == "escape":
        return record.get("settings", {}).get("sessions") == 0
    return record["ended"] in ("completed", "reward_cap")


@contextmanager
def at_the_rig(study: Path, participant: str, wait_s: float = 1) -> Iterator[None]:
    """Keep every other run from this participant. The system frees the lock if this process dies."""
    lock = FileLock(study / ".running" / f"{likeness(participant)}.lock")
    try:
        lock.acquire(timeout=wait_s)
    except Timeout as error:
        raise RuleshiftError(f"{participant!r} is in a session now, here or at another rig.") from error
    try:
        yield
    finally:
        lock.release()
