"""Bringing back into a study what a session could only write to a rescue folder. See `durable.Safeguard`."""

from contextlib import suppress
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.reading_back import Row, count_trials, read_rows
from ruleshift.participants.sessions.records import (
    SESSION_NAME,
    InSessionError,
    Record,
    at_the_rig,
    read_record,
    write_record,
)
from ruleshift.participants.storage.durable import RESCUE_PREFIX, keep_aside, replace_file, rescue_places, rescue_sign


def take_back(study: Path, notes: list[str]) -> dict[Path, Path]:
    """Complete the study's sessions from this computer's rescue folders, which are left as they are.

    Returns the whole copy of each log that cannot be completed yet, since its session is running or its disk is
    still full.
    """
    waiting = {}
    folders = [folder for place in rescue_places() for folder in place.glob(f"{RESCUE_PREFIX}*")]
    for folder in sorted(folders):
        log = _log_of(folder, study)
        if log is None:
            continue
        try:
            with at_the_rig(study, log.parent.name, wait_s=0):
                notes.append(_restore(folder, log))
        except (InSessionError, OSError):
            notes.append(f"{log.name} cannot be completed in the study yet. The rest of it is in {folder}.")
            if (folder / log.name).exists():
                waiting[log] = folder / log.name
    return waiting


def missing_part(log: Path, record: Record) -> str:
    """Where the rest of a session is, if it was rescued and has not been taken back. Otherwise empty."""
    if record.get("rescued_log") and count_trials(read_rows(log)) < record.get("trials", 1):
        return f"its whole copy was saved as {record['rescued_log']}"
    if rescue_sign(log).exists():
        computer = rescue_sign(log).read_text(encoding="utf-8") or "that ran it"
        return f"part of it is in a rescue folder on the computer {computer}, as {rescue_sign(log).name} says"
    return ""


def _log_of(folder: Path, study: Path) -> Path | None:
    """The study's log whose session made this folder, unless the folder has been taken back."""
    name = next(filter(None, (SESSION_NAME.match(path.name) for path in folder.glob("[!.]*"))), None)
    if not name:
        return None
    log = study / "data" / name["participant"] / f"{name[0]}.csv"
    with suppress(RuleshiftError, OSError):  # the log's own faults are reported when it is read
        record = read_record(log)
        if not record or folder.name in record.get("taken_back", ()):
            return None
        if "id" in record and folder.name.endswith(record["id"]):
            return log
        # Sessions of 0.2.0 have no ID. Their rows, with times to 10 microseconds, tell them apart as well.
        rows = read_rows(log)
        is_named = record.get("rescued_log") == str(folder / log.name)
        if "id" not in record and (is_named or (rows and _continues(read_rows(folder / log.name), rows))):
            return log
    return None


def _restore(folder: Path, log: Path) -> str:
    """Copy the folder's files over the study's, and say what was done."""
    record = read_record(log)
    rescued_record = read_record(folder / log.name)
    rescued_log = folder / log.name
    has_moved_on = len(record.get("resumed", ())) > len((rescued_record or record).get("resumed", ()))
    if rescued_log.exists() and log.exists() and not _continues(read_rows(rescued_log), read_rows(log)):
        has_moved_on = True
    if has_moved_on:
        return f"{log.name} went on without what was rescued in {folder}, which is therefore not read."

    for copy in folder.glob("[!.]*"):
        path, content = log.with_name(copy.name), copy.read_bytes()
        if copy.suffix != ".json":
            if path.exists() and not content.startswith(path.read_bytes()):
                keep_aside(path)
            replace_file(path, content)
    record = (rescued_record or record) | {"rescued_log": None}
    write_record(log, record | {"taken_back": [*record.get("taken_back", ()), folder.name]})
    rescue_sign(log).unlink(missing_ok=True)
    return f"{log.name} was completed from {folder}, which you may now delete."


def _continues(longer: list[Row], shorter: list[Row]) -> bool:
    def marks(rows: list[Row]) -> list[tuple[str | None, ...]]:
        return [tuple(map(row.get, ("attempt", "trial", "outcome", "rt_s", "stimulus_onset_s"))) for row in rows]

    return marks(longer[: len(shorter)]) == marks(shorter)
