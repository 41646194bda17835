"""What an unfinished session's log and record must hold before it may go on, and what its record then gains."""

from collections.abc import Iterable
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.sessions.fluid import Account
from ruleshift.participants.sessions.ids import likeness
from ruleshift.participants.sessions.reading_back import Row, count_trials, read_columns_and_rows, read_rows
from ruleshift.participants.sessions.records import Record, beside
from ruleshift.participants.sessions.rescue import missing_part


def read_for_resuming(log: Path, record: Record, needed_columns: Iterable[str]) -> tuple[list[str], list[Row]]:
    """The log's columns and rows. It is refused if it lacks a column, or anything that its record has counted."""
    missing = missing_part(log, record)
    if missing:
        raise RuleshiftError(
            f"{log} cannot be resumed yet: {missing}. Make room on the study's disk, and run this or "
            "`ruleshift status` on that computer. If the copy is lost, --close starts a new session."
        )
    columns, rows = read_columns_and_rows(log)
    for name in needed_columns:
        if name not in columns:
            raise RuleshiftError(
                f"{log} cannot be resumed: it has no column {name}. Another script wrote it, or the column "
                "was deleted. Use that script, or close the session with --close."
            )
    trials = count_trials(rows)
    if trials < record.get("trials", 0):
        raise RuleshiftError(
            f"{log} cannot be resumed: it has {trials} trials, but its session wrote {record['trials']}. "
            "Restore it, or close the session with --close."
        )
    actions_file = beside(log, "actions")
    if not Account.of(rows, read_rows(actions_file)).bears_out(record):
        raise RuleshiftError(
            f"{log} cannot be resumed: it and {actions_file.name} no longer hold the rewards that its session "
            "counted. Restore them, or close the session with --close."
        )
    for row in rows:
        if likeness(row["participant"]) == likeness(record["participant"]):
            row["participant"] = record["participant"]  # a spreadsheet may have turned 0506 into 506
    return columns, rows


def resumed_record(record: Record, details: Record, now: str) -> Record:
    """The record with one more entry under `resumed`, and without the facts that hold only once a session has ended.

    `details` describes the rig and the script with which the session goes on.
    """
    out_of_date = ("finished", "closed", "reward_today_ml", *Account().totals())
    resumed = {key: value for key, value in record.items() if key not in out_of_date}

    entry = {"at": now, "after": record["ended"] or "killed"}
    for key in ("rig", "timing", "versions"):
        entry[key] = details.get(key)
    resumed["resumed"] = [*record.get("resumed", []), entry]

    # The script may have been mended during the break. The record then names both versions.
    script = details.get("script")
    later_scripts = record.get("later_scripts", [])
    last_script = later_scripts[-1] if later_scripts else record.get("script") or {}
    if script and script["sha256"] != last_script.get("sha256"):
        resumed["later_scripts"] = [*later_scripts, script]
    return resumed
