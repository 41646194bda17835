"""Finding the files that hold trials, and reading each as text with what its study adds to it."""

from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.participants import sheet
from ruleshift.participants.deck import false_dimensions
from ruleshift.participants.declarations import read_scores
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import tidy_id
from ruleshift.participants.records import Record, is_finished, participant_folders, read_record, study_of
from ruleshift.participants.registry import Registry, registry_file, why_left_out
from ruleshift.participants.rows import whole_lines
from ruleshift.participants.table import is_read, task_of


def find_files(path: Path, pilots: bool, notes: list[str]) -> dict[Path, Record]:
    """The tables at `path`, each with its session's record."""
    if not path.exists():
        raise RuleshiftError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return {path: read_record(path)}
    if (path / "study.toml").exists():
        found = list(path.glob("data/*/*.csv"))
        logs = sorted({record.with_suffix(".csv") for record in path.glob("data/*/[!.]*.json")} - set(found))
        notes += [f"The log {log.name} is missing, though its record is there." for log in logs if read_record(log)]
    elif (path / "dataset_description.json").exists():
        found = list(path.glob("sub-*/**/beh/*_events.tsv"))
    else:
        found = _tables(path) or [table for folder in path.glob("*/") if folder.is_dir() for table in _tables(folder)]
    records = {log: read_record(log) for log in sorted(found) if log.name[0] not in "~."}
    if not records:
        notes.append(f"{path} holds no sessions.")

    def leave_out(source: str, reason: str) -> None:
        logs = [log for log, record in records.items() if record.get("source") == source]
        if logs:
            notes.append(f"{source.capitalize()} sessions left out of {path}: {len(logs)}. {reason}")
        for log in logs:
            del records[log]

    if not pilots:
        leave_out("pilot", "Use --pilots to include them.")
    if any(record.get("source", "real") == "real" for record in records.values()):
        leave_out("simulated", "The folder has real sessions too.")
    return _without_excluded(path, records, notes)


def _tables(folder: Path) -> list[Path]:
    """CSV files, or if there are none, the other kinds."""
    found = [path for path in sheet.tables_in(folder) if path.stem != "participants"]
    return [path for path in found if path.suffix.lower() == ".csv"] or found


def _without_excluded(folder: Path, records: dict[Path, Record], notes: list[str]) -> dict[Path, Record]:
    """Leave out whom and what the registry says, in a study or in a folder under it."""
    studies = [study for study in (folder, *folder.absolute().parents[:2]) if (study / "study.toml").exists()]
    if not studies or not registry_file(studies[0]).exists():
        return records
    registry, sessions = Registry(studies[0], required=["participant"]), defaultdict[str, dict[str, Path]](dict)
    for log, record in records.items():
        if record.get("source", "pilot") != "pilot":
            sessions[record["participant"]][record["session"]] = log
    left_out = set[Path]()
    if unlisted := [name for name in sessions if registry.listed_as(name) not in registry.entries]:
        present = {registry.listed_as(path.name) for path in participant_folders(studies[0])}
        for row, entry in registry.entries.items():
            if row not in present and (why_left_out(entry) or registry.excluded_sessions(row)):
                raise RuleshiftError(
                    f"{registry.where(row, 'participant')}: {row!r} is left out but has no sessions, and "
                    f"{unlisted[0]!r} has sessions but no row. If a spreadsheet changed the ID, change it back; "
                    "otherwise add a row."
                )
        notes.append(f"{registry.path.name} has no row for {', '.join(unlisted[:8])}.")
    for name, logs in sessions.items():
        row = registry.listed_as(name)
        if reason := why_left_out(registry.entries.get(row, {})):
            notes.append(f"{name} is left out ({reason}).")
            left_out.update(logs.values())
            continue
        for session, reason in registry.excluded_sessions(row).items():
            if session not in logs:
                raise RuleshiftError(f"{registry.where(row, 'excluded_sessions')}: {name} has no session {session}.")
            notes.append(f"Session {session} of {name} is left out ({reason}).")
            left_out.add(logs[session])
    return {log: record for log, record in records.items() if log not in left_out}


class FileReader:
    """Reads many files, and each study's registry and scores only once. What is amiss goes to `notes`."""

    def __init__(self, group: str | None, notes: list[str]) -> None:
        self._group, self._notes = sheet.column_name(group or ""), notes
        self._scores = cache(read_scores)
        self._registry = cache(lambda folder: Registry(folder, required=["participant"]))

    def read(self, path: Path, record: Record) -> tuple[str, pd.DataFrame] | None:
        """The file's task and the cells that analyses use; None if it has no rows."""
        if not len(cells := read_cells(path, record, self._notes)):
            return None
        task = task_of(cells.columns, path)
        if task == "wcst" and (ignored := false_dimensions(cells)):
            self._notes.append(f"{path.name}: {', '.join(ignored)} is not taken for a dimension.")
            cells = cells.drop(columns=ignored)
        added: dict[str, object] = {} if "session" in cells else {"session": "1"}
        if self._group:
            added["group"] = cells[self._group] if self._group in cells else self._registered(cells, path, record)
        if task == "wpt" and record and "declared" not in cells:
            scores = self._scores(study_of(path))
            added["declared"] = [str(scores.get((path.stem, name), "")) for name in cells["task"]]
        return task, cells[[name for name in cells.columns if is_read(name)]].assign(**added)

    def _registered(self, cells: pd.DataFrame, path: Path, record: Record) -> pd.Series:
        """Each row's group, from the registry of a log's study, or the one beside a bare table."""
        folders = [
            folder
            for folder in (path.absolute().parent, *[study_of(path)] * bool(record))
            if registry_file(folder).exists()
        ]
        if not folders:
            return pd.Series("", cells.index)
        registry = self._registry(folders[0])
        rows = {
            cell: registry.listed_as(record.get("participant", tidy_id(cell))) for cell in cells["participant"].unique()
        }
        return cells["participant"].map(
            {cell: registry.entries.get(row, {}).get(self._group, "") for cell, row in rows.items()}
        )


def read_cells(path: Path, record: Record, notes: list[str]) -> pd.DataFrame:
    if record and not is_finished(record):
        notes.append(f"{path.name} is unfinished ({record['ended'] or 'killed, or still running'}).")
    if record.get("rescued_log") and Path(record["rescued_log"]) != path.absolute():
        notes.append(f"{path.name} may lack trials: its whole copy was saved as {record['rescued_log']}.")
    data = sheet.read_bytes(path)
    if b",attempt," in data.partition(b"\n")[0] and len(whole := whole_lines(data)) < len(data):
        notes.append(f"The last line of {path.name} was cut short, and is left out.")
        data = whole
    if not data.strip():
        notes.append(f"{path.name} is empty.")
        return pd.DataFrame()
    text = sheet.decode(data, path)
    cells = sheet.parse_sheet(text, path, sheet.find_header(text, path, ["participant", "trial"]))
    if (count := np.count_nonzero(~cells["trial"].isin(["", "n/a"]))) < record.get("trials", 0):
        notes.append(f"{path.name} has {count} trials, but its session wrote {record['trials']}.")
    return cells
