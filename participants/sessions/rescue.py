"""Bringing back into a study what a session could only write to a rescue folder. See `durable.Safeguard`."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.reading_back import Row, count_trials, read_rows
from ruleshift.participants.sessions.records import (
    InSessionError,
    Record,
    at_the_rig,
    participant_folders,
    read_record,
    session_name,
    write_record,
)
from ruleshift.participants.storage.durable import RESCUE_PREFIX, keep_aside, replace_file, rescue_places, rescue_sign

_NOT_HIDDEN = "[!.]*"
_IDENTIFYING_COLUMNS = ("attempt", "trial", "outcome", "rt_s", "stimulus_onset_s")


def take_back(study: Path, notes: list[str]) -> dict[Path, Path]:
    """Complete the study's sessions from this computer's rescue folders, which are left as they are.

    Returns the whole copy of each log that cannot be completed yet, since its session is running or its disk is
    still full.
    """
    rescue_folders = [folder for place in rescue_places() for folder in place.glob(f"{RESCUE_PREFIX}*")]
    whole_copies = {}
    for rescue_folder in sorted(rescue_folders):
        log = _log_to_complete(rescue_folder, study)
        if log is None:
            continue
        try:
            with at_the_rig(study, log.parent.name, wait_s=0):
                notes.append(_restore(rescue_folder, log))
        except (InSessionError, OSError):
            notes.append(f"{log.name} cannot be completed in the study yet. The rest of it is in {rescue_folder}.")
            if (rescue_folder / log.name).exists():
                whole_copies[log] = rescue_folder / log.name
    return whole_copies


def missing_part(log: Path, record: Record) -> str:
    """Where the rest of a session is, if it was rescued and has not been taken back. Otherwise empty."""
    if record.get("rescued_log") and count_trials(read_rows(log)) < record.get("trials", 1):
        return f"its whole copy was saved as {record['rescued_log']}"
    sign = rescue_sign(log)
    if sign.exists():
        computer = sign.read_text(encoding="utf-8") or "that ran it"
        return f"part of it is in a rescue folder on the computer {computer}, as {sign.name} says"
    return ""


def _log_to_complete(rescue_folder: Path, study: Path) -> Path | None:
    """The study's log whose session made this folder, unless the folder has been taken back."""
    for log in _logs_named_in(rescue_folder, study):
        with suppress(RuleshiftError, OSError):  # the log's faults are reported when it is read
            record = read_record(log)
            is_taken_back = rescue_folder.name in record.get("taken_back", ())
            if record and not is_taken_back and _was_made_by(rescue_folder, log, record):
                return log
    return None


def _logs_named_in(rescue_folder: Path, study: Path) -> Iterator[Path]:
    """The logs that the rescued files would belong to in this study, going by their names."""
    for copy in rescue_folder.glob(_NOT_HIDDEN):
        for folder in participant_folders(study):
            if not tidy_id(copy.name).startswith(f"{tidy_id(folder.name)}_"):
                continue
            name = session_name(folder / copy.name)  # there the record can tell a task that is not installed
            if name:
                yield study / "data" / name.participant / name.log_name


def _was_made_by(rescue_folder: Path, log: Path, record: Record) -> bool:
    """Whether this very session made the folder, and not one of the same name in another study."""
    if "id" in record:
        return rescue_folder.name.endswith(record["id"])
    # Sessions of 0.2.0 have no ID. Their rows, with times to 10 microseconds, tell them apart as well.
    rescued_log = rescue_folder / log.name
    rows = read_rows(log)
    if record.get("rescued_log") == str(rescued_log):
        return True
    return bool(rows) and _starts_with(read_rows(rescued_log), rows)


def _restore(rescue_folder: Path, log: Path) -> str:
    """Copy the folder's files over the study's, and say what was done."""
    rescued_log = rescue_folder / log.name
    record = read_record(log)
    rescued_record = read_record(rescued_log) or record
    was_resumed_since = len(record.get("resumed", ())) > len(rescued_record.get("resumed", ()))
    has_other_rows = rescued_log.exists() and log.exists() and not _starts_with(read_rows(rescued_log), read_rows(log))
    if was_resumed_since or has_other_rows:
        return f"{log.name} went on without what was rescued in {rescue_folder}, which is therefore not read."

    for copy in rescue_folder.glob(_NOT_HIDDEN):
        if copy.suffix == ".json":  # the record is written last, since it marks the folder as taken back
            continue
        path = log.with_name(copy.name)
        content = copy.read_bytes()
        if path.exists() and not content.startswith(path.read_bytes()):
            keep_aside(path)
        replace_file(path, content)
    taken_back = [*rescued_record.get("taken_back", ()), rescue_folder.name]
    write_record(log, rescued_record | {"rescued_log": None, "taken_back": taken_back})
    rescue_sign(log).unlink(missing_ok=True)
    return f"{log.name} was completed from {rescue_folder}, which you may now delete."


def _starts_with(rows: list[Row], first_rows: list[Row]) -> bool:
    def identity(row: Row) -> list[str | None]:
        return [row.get(column) for column in _IDENTIFYING_COLUMNS]

    return [identity(row) for row in rows[: len(first_rows)]] == [identity(row) for row in first_rows]
