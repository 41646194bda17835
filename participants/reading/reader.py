"""Reading studies, logs and other labs' tables into one trial table a task."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from os import PathLike
from pathlib import Path

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.declarations import read_scores
from ruleshift.participants.reading.checking import NO_GROUP, is_read
from ruleshift.participants.reading.dataframes import check_frame
from ruleshift.participants.reading.finding import TABLES, files_under
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.reading.joining import join_tables, script_columns
from ruleshift.participants.reading.other_designs import refuse_other_designs
from ruleshift.participants.reading.recognising import task_of
from ruleshift.participants.reading.trial_files import Table, read_tables
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.records import (
    Record,
    enclosing_folders,
    is_log,
    is_study,
    named_session,
    read_record,
)
from ruleshift.participants.sessions.rescue import take_back
from ruleshift.participants.sessions.settings_met import VARIED
from ruleshift.participants.storage import spreadsheets
from ruleshift.participants.wcst.deck import false_dimensions

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]


@dataclass
class Trials:
    """The main trials of each task, in order. A table is empty if there are none."""

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """By task, for the tasks that have trials."""
    records: dict[Path, Record] = field(default_factory=dict)
    """For each file read, its session's record; empty for a bare table."""
    outcomes: dict[str, Counter[str]] = field(default_factory=dict)
    """By `file`, the number of attempts with each outcome, without practice; empty for a table that has none."""
    notes: list[str] = field(default_factory=list)
    """What was left out, and why."""

    def __getattr__(self, task: str) -> pd.DataFrame:
        """A task's table by the task's name, as an attribute."""
        if task.startswith("_") or task not in SCHEMAS:
            raise AttributeError(f"Trials has no attribute {task!r}. The tasks are {', '.join(SCHEMAS)}.")
        return self.tables.get(task, pd.DataFrame())


def read_trials(
    paths: Paths, *, pilots: bool = False, group: str | Sequence[str] | None = None, same_people: bool = False
) -> Trials:
    """Read study folders, session logs and trial tables, without what their registries leave out.

    Practice trials and aborted attempts are set aside. A folder's pilot sessions are read only with `pilots`, and
    its simulated sessions only if it has no others.

    Parameters
    ----------
    paths : path or list of paths
        Files, or folders, which are read with their subfolders.
    pilots : bool
        Includes the folders' pilot sessions. A pilot's log that is named is read without it.
    group : str or list of str
        Columns of the tables, or of the registry that goes with them, to be kept as the column `group`. With
        several, each combination of their values is a group.
    same_people : bool
        Whether an ID that is in several studies is one person. Otherwise each gets its study's name before it.
    """
    trials = Trials()
    groups = [spreadsheets.column_name(name) for name in ([group] if isinstance(group, str) else group or [])]
    reader = _Reader(trials.notes, pilots, groups, same_people)
    given = map(Path, [paths] if isinstance(paths, str | PathLike) else paths)
    tables = reader.gate.admit([table for path in given for table in reader.tables_at(path)])
    reader.gate.note_unmatched()

    by_task: dict[str, list[Table]] = {"wcst": [], "wpt": []}
    for table in tables:
        task, table = reader.completed(table)
        by_task[task].append(table)
        trials.outcomes[table.name] = _outcomes(table.cells)
        trials.records[table.path] = table.record
    tables.clear()  # the text takes much memory
    for task, found in by_task.items():
        if found:
            homes = [reader.gate.home(table.path, table.record) for table in found]
            joined = join_tables(found, task, trials.notes, homes, same_people)
            if len(joined):
                trials.tables[task] = joined
    trials.notes = list(dict.fromkeys(trials.notes))
    if trials.wcst.empty and trials.wpt.empty:
        raise RuleshiftError(" ".join(["There are no trials to analyse.", *trials.notes]))
    if groups and all(table.empty or table["group"].isna().all() for table in (trials.wcst, trials.wpt)):
        raise RuleshiftError(
            f"--group {' and '.join(groups)}: neither the tables nor their participants.csv have values in such a "
            "column."
        )
    return trials


def read_task(source: Paths | pd.DataFrame | Trials, task: str) -> tuple[pd.DataFrame, list[str]]:
    """One task's trials and the notes on reading them: from files, from a DataFrame, or from what was read before."""
    notes: list[str] = []
    if isinstance(source, pd.DataFrame):
        table = check_frame(source, task, notes)
    else:
        trials = source if isinstance(source, Trials) else read_trials(source)
        table, notes = getattr(trials, task), list(trials.notes)
    if table.empty:
        raise RuleshiftError(f"These data have no {task.upper()} trials.")
    return table, notes


class _Reader:
    """Reads many files, each of them once, and each study's scores and rescued sessions once."""

    def __init__(self, notes: list[str], pilots: bool, groups: list[str], same_people: bool) -> None:
        self.gate = Gate(notes, same_people)
        self._notes, self._pilots, self._groups = notes, pilots, groups
        self._seen: set[Path] = set()
        self._scores = cache(lambda study: read_scores(study, notes))
        self._still_rescued = cache(lambda study: take_back(study, notes))

    def tables_at(self, given: Path) -> Iterator[Table]:
        if not given.exists():
            raise RuleshiftError(f"{given}: no such file or folder.")
        files = files_under(given, TABLES, self._notes) if given.is_dir() else [given]
        if not files:
            self._notes.append(f"{given} holds no sessions.")
        whole_copies = {path: self._whole_copy(path) for path in files if not self.gate.turns_away(path)}
        records = {path: read_record(copy or path) or read_record(path) for path, copy in whole_copies.items()}
        if given.is_dir():
            records = self._wanted(given, records)
        for path, record in records.items():
            if path.resolve() in self._seen or self.gate.turns_away(path, record):
                continue
            self._seen.add(path.resolve())
            try:
                yield from map(self._used_columns, read_tables(path, record, self._notes, whole_copies[path]))
            except spreadsheets.NotATableError as error:
                if path == given or is_log(path):
                    raise
                self._notes.append(f"Not read: {error}")

    def completed(self, table: Table) -> tuple[str, Table]:
        """The table's task, and the table with what its study adds: the group, and the scores of typed replies."""
        cells = table.cells
        task = task_of(cells.columns, table.name)
        if task == "wcst" and (ignored := false_dimensions(cells)):
            self._notes.append(f"{table.path.name}: {', '.join(ignored)} is not taken for a dimension.")
            cells = cells.drop(columns=ignored)
        added: dict[str, object] = {} if "session" in cells else {"session": "1"}
        if self._groups:
            added["group"] = self._group_of_each_row(table)
        study = self._study_of(table.path, table.record)
        if task == "wpt" and study and "declared" not in cells:
            scores, log = self._scores(study), table.path.stem
            tasks = cells["task"].to_numpy(object)
            by_task = {name: str(scores.get((log, name.strip().casefold()), "")) for name in set(tasks)}
            added["declared"] = pd.Series([by_task[name] for name in tasks], cells.index, dtype=object)
        return task, table._replace(cells=cells.assign(**added) if added else cells)

    def _study_of(self, path: Path, record: Record) -> Path | None:
        home = self.gate.home(path, record)
        return home if home and is_study(home) else None

    def _whole_copy(self, path: Path) -> Path | None:
        study = self._study_of(path, {})
        return self._still_rescued(study).get(study / "data" / path.parent.name / path.name) if study else None

    def _wanted(self, folder: Path, records: dict[Path, Record]) -> dict[Path, Record]:
        """A folder's files without its pilots and simulations, unless those are wanted."""
        sources = {path: _source(path, record) for path, record in records.items()}
        unwanted = {} if self._pilots else {"pilot": "Use --pilots to include them."}
        if "real" in sources.values():
            unwanted["simulated"] = "The folder has real sessions too."
        for source, count in Counter(sources.values()).items():
            if source in unwanted:
                self._notes.append(f"{source.capitalize()} sessions left out of {folder}: {count}. {unwanted[source]}")
        return {path: record for path, record in records.items() if sources[path] not in unwanted}

    def _used_columns(self, table: Table) -> Table:
        if not table.record:
            refuse_other_designs(table.cells, table.name)
        wanted = {VARIED, *self._groups, *script_columns(table)}
        return table._replace(cells=table.cells[[name for name in table.cells if is_read(name) or name in wanted]])

    def _group_of_each_row(self, table: Table) -> pd.Series:
        columns = [table.cells[name] if name in table.cells else self._registered(table, name) for name in self._groups]
        if len(columns) == 1:
            return columns[0]
        values = pd.concat(columns, axis=1).map(cache(lambda cell: cell.strip().casefold().removesuffix(".0")))
        names = [", ".join(row) for row in values.to_numpy()]
        return pd.Series(names, values.index).mask(values.isin(NO_GROUP).any(axis=1), "")

    def _registered(self, table: Table, column: str) -> pd.Series:
        """Each row's value: in its session's conditions, or in the nearest registry that has this column."""
        people = table.cells["participant"]
        if column in table.record.get("conditions", {}):
            return pd.Series(table.record["conditions"][column], people.index)
        for registry in self.gate.registries(table.path, table.record):
            if column in registry.columns:
                rows = {cell: registry.listed_as(table.identify(cell)) for cell in people.unique()}
                return people.map({cell: registry.entries.get(row, {}).get(column, "") for cell, row in rows.items()})
        return pd.Series("", people.index)


def _outcomes(cells: pd.DataFrame) -> Counter[str]:
    if "outcome" not in cells:
        return Counter()
    outcomes = cells["outcome"].to_numpy(object)
    return Counter(outcomes[cells["phase"].to_numpy(object) == "main"] if "phase" in cells else outcomes)


def _source(path: Path, record: Record) -> str:
    """A log that has lost its record still has 'pilot' in its name. Whether it is real or simulated is unknown."""
    if record:
        return record["source"]
    if session := named_session(path):
        return "pilot" if session[1].startswith("pilot") else "unknown"
    return "unknown" if any(map(is_study, enclosing_folders(path))) else "real"
