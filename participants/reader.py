"""Reading studies, logs and other labs' tables into one trial table a task."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.participants import sheet
from ruleshift.participants.cells import convert
from ruleshift.participants.deck import false_dimensions
from ruleshift.participants.declarations import Scores, read_scores
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.ids import likeness, tidy_id
from ruleshift.participants.records import Record, read_record
from ruleshift.participants.registry import FILE_NAME, Entry, Registry
from ruleshift.participants.table import task_of, tidy_wcst, tidy_wpt

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass
class Trials:
    """The main trials of each task, in order. A table is empty if there are none."""

    wcst: pd.DataFrame = field(default_factory=pd.DataFrame)
    wpt: pd.DataFrame = field(default_factory=pd.DataFrame)
    records: dict[Path, Record] = field(default_factory=dict)
    """For each file read, its session's record; empty for a bare table."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""


def read_trials(paths: Paths, *, pilots: bool = False, group: str | None = None) -> Trials:
    """Read study folders, session logs and trial tables.

    Practice trials and aborted attempts are set aside. A folder's pilot sessions are read only with `pilots`,
    and its simulated sessions only if it has no others. A file that is named is always read. `group` names
    a column of the tables, or of the participants.csv that goes with them, to be kept as the column `group`.
    """
    trials = Trials()
    sheets: dict[str, list[pd.DataFrame]] = {"wcst": [], "wpt": []}
    origins: dict[str, list[tuple[Path, Record]]] = {"wcst": [], "wpt": []}
    seen: set[Path] = set()
    column = sheet.column_name(group or "")
    registries: dict[Path, dict[str, Entry]] = {}
    scores = cache(read_scores)
    for given in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        for path, record in _files(given, pilots, trials.notes).items():
            if path.resolve() not in seen:
                seen.add(path.resolve())
                trials.records[path] = record
                if len(cells := _read_cells(path, record, trials.notes)):
                    task = task_of(cells.columns, path)
                    if task == "wcst" and (ignored := false_dimensions(cells)):
                        trials.notes.append(f"{path.name}: {', '.join(ignored)} is not taken for a dimension.")
                        cells = cells.drop(columns=ignored)
                    if task == "wpt" and record:
                        cells = _with_scores(cells, path, scores)
                    if column:
                        cells = cells.assign(group=_group_cells(cells, column, path, record, registries))
                    else:
                        cells = cells.drop(columns="group", errors="ignore")
                    sheets[task].append(cells if "session" in cells else cells.assign(session="1"))
                    origins[task].append((path, record))
    for task, tidy in (("wcst", tidy_wcst), ("wpt", tidy_wpt)):
        if sheets[task]:
            cells = _main_trials(_join(sheets.pop(task), origins[task]), task, trials.notes)
            if len(cells):
                setattr(trials, task, tidy(cells))
    if trials.wcst.empty and trials.wpt.empty:
        raise RuleshiftError(" ".join(["There are no trials to analyse.", *trials.notes]))
    if column and all(table.empty or table["group"].isna().all() for table in (trials.wcst, trials.wpt)):
        raise RuleshiftError(
            f"--group {group}: neither the tables nor their participants.csv have values in such a column."
        )
    return trials


def read_task(source: Paths | pd.DataFrame, task: str) -> pd.DataFrame:
    """One task's trials from files, or a table of them that was already read."""
    table = source if isinstance(source, pd.DataFrame) else getattr(read_trials(source), task)
    if table.empty:
        raise RuleshiftError(f"These data have no {task.upper()} trials.")
    return table


def _files(path: Path, pilots: bool, notes: list[str]) -> dict[Path, Record]:
    if not path.exists():
        raise RuleshiftError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return {path: read_record(path)}
    if (path / "study.toml").exists():
        found = list(path.glob("data/*/*.csv"))
        logs = sorted({record.with_suffix(".csv") for record in path.glob("data/*/[!.]*.json")} - set(found))
        notes += [f"The log {log.name} is missing, though its record is there." for log in logs if read_record(log)]
    else:
        found = list(path.glob("*.csv")) or list(path.glob("*/*.csv"))
    # Spreadsheets and macOS leave files that start with ~ or a dot.
    records = {log: read_record(log) for log in sorted(found) if log.name[0] not in "~." and log.name != FILE_NAME}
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
    return records


def _read_cells(path: Path, record: Record, notes: list[str]) -> pd.DataFrame:
    if record and record["ended"] != "completed":
        notes.append(f"{path.name} is unfinished ({record['ended'] or 'killed, or still running'}).")
    if record.get("rescued_log") and Path(record["rescued_log"]) != path.absolute():
        notes.append(f"{path.name} may lack trials: its whole copy was saved as {record['rescued_log']}.")
    data = sheet.read_bytes(path)
    # A log's torn line is cut off before decoding, since the tear can lie inside a character.
    header, (whole, _, last) = data.partition(b"\n")[0], data.rpartition(b"\n")
    if b",attempt," in header and last and last.count(b",") < header.count(b","):
        notes.append(f"The last line of {path.name} was cut short, and is left out.")
        data = whole
    if not data.strip():
        notes.append(f"{path.name} is empty.")
        return pd.DataFrame()
    text = sheet.decode(data, path)
    cells = sheet.parse_sheet(text, path, sheet.find_header(text, path, ["participant", "trial"]))
    if (count := np.count_nonzero(cells["trial"].to_numpy() != "")) < record.get("trials", 0):
        notes.append(f"{path.name} has {count} trials, but its session wrote {record['trials']}.")
    return cells


def _with_scores(cells: pd.DataFrame, log: Path, scores: Callable[[Path], Scores]) -> pd.DataFrame:
    """A log, with `declared` from its study's declarations.csv."""
    own = scores(log.absolute().parent.parent.parent)
    if "declared" in cells or not own:
        return cells
    return cells.assign(declared=[str(own.get((log.stem, task), "")) for task in cells["task"]])


def _group_cells(
    cells: pd.DataFrame, column: str, path: Path, record: Record, registries: dict[Path, dict[str, Entry]]
) -> pd.Series:
    """A file's own column, or else that of the registry in its study or beside it."""
    if column in cells:
        return cells[column]
    folders = [folder for folder in path.absolute().parents[: 3 if record else 1] if (folder / FILE_NAME).is_file()]
    if folders and folders[0] not in registries:
        registries[folders[0]] = Registry(folders[0], required=["participant"]).entries
    entries = registries[folders[0]] if folders else {}
    return cells["participant"].map(
        lambda cell: entries.get(record.get("participant", tidy_id(cell)), {}).get(column, "")
    )


def _join(sheets: list[pd.DataFrame], origins: list[tuple[Path, Record]]) -> pd.DataFrame:
    """One table of text, in which each row knows where it came from and whose it is."""
    cells = pd.concat(sheets)
    origin = np.repeat(np.arange(len(sheets)), [len(part) for part in sheets])
    cells = cells.assign(
        row=cells.index,
        file=np.array([str(path) for path, _ in origins], dtype=object)[origin],
        agent=np.array([record.get("agent") for _, record in origins], dtype=object)[origin],
    ).reset_index(drop=True)

    studies: dict[str, set[Path]] = {}
    for path, record in origins:
        if record.get("source") == "simulated":
            studies.setdefault(record["participant"], set()).add(path.resolve().parent)

    def identify(index: int, cell: str) -> str:
        path, record = origins[index]
        name = tidy_id(cell)
        if record and likeness(name) == likeness(record["participant"]):
            name = record["participant"]  # a spreadsheet may have turned 0506 into 506
        if record.get("source") == "simulated" and len(studies.get(name, ())) > 1:
            name = f"{path.resolve().parents[2].name}/{name}"  # namesakes in two studies are two agents
        return name

    codes, pairs = pd.MultiIndex.from_arrays([origin, cells["participant"]]).factorize()
    cells["participant"] = np.array([identify(*pair) for pair in pairs], dtype=object)[codes]
    return cells


def _main_trials(cells: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    trial = convert(cells, "trial", str, "", optional=True)
    practice = convert(cells, "phase", str, "", optional=True) == "practice"
    aborted = trial.isna() & ~practice & (cells["participant"] != "")
    if practice.any() or aborted.any():
        notes.append(
            f"Set aside from the {task.upper()} data: {practice.sum()} practice trials, and "
            f"{aborted.sum()} aborted attempts or other rows without a trial number."
        )
    repeated_header = trial == "trial"
    cells = cells[trial.notna() & ~practice & ~repeated_header].copy()
    source = convert(cells, "source", str, "", optional=True)
    cells["source"] = source.where(source.isin(["pilot", "simulated"]), "real")
    pilot = cells["source"] == "pilot"
    also_real = pilot & cells["participant"].isin(cells.loc[~pilot, "participant"].unique())
    cells.loc[also_real, "participant"] += " (pilot)"
    people = cells["participant"].drop_duplicates()
    if len(alike := people[people.str.isdigit() & people.map(likeness).duplicated(keep=False)]):
        notes.append(f"These IDs differ only in leading zeros, and count as different people: {', '.join(alike)}.")
    return cells
