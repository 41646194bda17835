"""Finding a participant's last session, if it was broken off."""

from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.records import Record, is_finished, sessions_of

_CANNOT_GO_ON = ("completed", "reward_cap")


def log_to_resume(folder: Path, participant: str, pilot: bool) -> Path:
    """The log with which `--resume` goes on. It may be of a session that was closed, or that Escape finished."""
    log, record = _last_session(folder, participant, pilot)
    if log is None or record["ended"] in _CANNOT_GO_ON:
        kind = "pilot" if pilot else "session (for a pilot, add --pilot)"
        raise RuleshiftError(f"--resume: {participant!r} has no unfinished {kind}.")
    return log


def waiting_log(folder: Path, participant: str) -> Path | None:
    """The log of a real session that must be resumed or closed before the participant has another."""
    log, record = _last_session(folder, participant, pilot=False)
    if log is None or is_finished(record) or record.get("closed"):
        return None
    return log


def _last_session(folder: Path, participant: str, pilot: bool) -> tuple[Path | None, Record]:
    """Its log and its record. There is no log if the participant has no session, or if the last one is excluded."""
    sessions = sessions_of(folder, participant, pilots=pilot)
    excluded = Registry(folder).excluded_sessions(participant)
    if not sessions:
        return None, {}
    log, record = list(sessions.items())[-1]
    if not record or record.get("session") in excluded:
        return None, {}
    return log, record
