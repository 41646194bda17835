"""Reading studies, logs and other labs' tables into one trial table a task."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from ruleshift.participants.cells import convert
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.files import FileReader, find_files
from ruleshift.participants.ids import likeness, tidy_id
from ruleshift.participants.records import Record, study_of
from ruleshift.participants.table import tidy_wcst, tidy_wpt

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass
class Trials:
    """The main trials of each task, in order. A table is empty if there are none."""

    wcst: pd.DataFrame = field(default_factory=pd.DataFrame)
    wpt: pd.DataFrame = field(default_factory=pd.DataFrame)
    records: dict[Path, Record] = field(default_factory=dict)
    """For each file read, its session's record; empty for a bare table."""
    outcomes: dict[str, Counter[str]] = field(default_factory=dict)
    """By `file`, the number of attempts with each outcome, without practice; empty for a table that has none."""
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
    reader = FileReader(group, trials.notes)
    for given in map(Path, [paths] if isinstance(paths, str | PathLike) else paths):
        for path, record in find_files(given, pilots, trials.notes).items():
            if path.resolve() not in seen:
                seen.add(path.resolve())
                trials.records[path] = record
                if found := reader.read(path, record):
                    sheets[found[0]].append(cells := found[1])
                    main = cells[cells["phase"] == "main"] if "phase" in cells else cells
                    trials.outcomes[str(path)] = Counter(main.get("outcome", ()))
                    origins[found[0]].append((path, record))
    for task in origins:
        if sheets[task]:
            setattr(trials, task, join_sheets(sheets[task], origins[task], task, trials.notes))
    if trials.wcst.empty and trials.wpt.empty:
        raise RuleshiftError(" ".join(["There are no trials to analyse.", *trials.notes]))
    if group and all(table.empty or table["group"].isna().all() for table in (trials.wcst, trials.wpt)):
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


def join_sheets(
    sheets: list[pd.DataFrame], origins: list[tuple[Path, Record]], task: str, notes: list[str]
) -> pd.DataFrame:
    """One checked trial table, from each file's cells as text. It empties `sheets`, which take much memory."""
    cells = _join(sheets, origins)
    sheets.clear()
    cells = _main_trials(cells, task, notes)
    return {"wcst": tidy_wcst, "wpt": tidy_wpt}[task](cells) if len(cells) else pd.DataFrame()


def _join(sheets: list[pd.DataFrame], origins: list[tuple[Path, Record]]) -> pd.DataFrame:
    """One table of text, in which each row knows where it came from and whose it is."""
    origin = np.repeat(np.arange(len(sheets)), [len(part) for part in sheets])
    cells = pd.DataFrame({"row": np.concatenate([part.index for part in sheets])})
    for name in dict.fromkeys(name for part in sheets for name in part.columns):
        parts = [part[name].to_numpy(object) if name in part else np.full(len(part), "", object) for part in sheets]
        cells[name] = pd.Categorical.from_codes(*pd.factorize(np.concatenate(parts)))  # each text is kept once
    cells["file"] = pd.Categorical.from_codes(origin, [str(path) for path, _ in origins])
    cells["agent"] = pd.Series(
        np.array([record.get("agent") for _, record in origins], dtype=object)[origin], dtype=object
    )

    studies: dict[str, set[Path]] = {}
    for path, record in origins:
        if record.get("source") == "simulated":
            studies.setdefault(record["participant"], set()).add(study_of(path.resolve()))

    def identify(index: int, cell: str) -> str:
        path, record = origins[index]
        name = tidy_id(cell)
        if record and likeness(name) == likeness(record["participant"]):
            name = record["participant"]  # a spreadsheet may have turned 0506 into 506
        if record.get("source") == "simulated" and len(studies.get(name, ())) > 1:
            name = f"{study_of(path.resolve()).name}/{name}"  # namesakes in two studies are two agents
        return name

    codes, pairs = pd.MultiIndex.from_arrays([origin, cells["participant"]]).factorize()
    cells["participant"] = np.array([identify(*pair) for pair in pairs], dtype=object)[codes]
    return cells


def _main_trials(cells: pd.DataFrame, task: str, notes: list[str]) -> pd.DataFrame:
    trial = convert(cells, "trial", str, "", optional=True)
    practice = convert(cells, "phase", str, "", optional=True) == "practice"
    breaks = convert(cells, "outcome", str, "", optional=True) == "resumed"
    aborted = trial.isna() & ~practice & ~breaks & (cells["participant"] != "")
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
