"""Reading studies, logs and other labs' tables into one trial table a task."""

import html
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count
from ruleshift.participants.reading.collecting import Collector
from ruleshift.participants.reading.dataframes import check_frame, no_trials_of
from ruleshift.participants.reading.joining import join_tables
from ruleshift.participants.reading.trial_files import Table
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.records import Record
from ruleshift.participants.storage import spreadsheets

Paths = str | PathLike[str] | Iterable[str | PathLike[str]]
_NOTES_SHOWN = 10  # in a notebook; the rest are counted


@dataclass(repr=False)
class Trials:
    """The main trials of each task, in order, as `read_trials` gives them.

    A task's table is also an attribute with the task's name, as in ``trials.reversal``. That attribute is an empty
    table for an installed task without trials.

    Parameters
    ----------
    tables, records, outcomes, notes : optional
        The attributes below. Each is empty if it is not given.

    Attributes
    ----------
    tables : dict of str to DataFrame
        Each task's table, by the task's name, for the tasks that have trials.
    records : dict of Path to dict
        For each file that was read, its session's record. It is empty for a table that has none.
    outcomes : dict of str to Counter
        For each value of the column ``file``, the number of attempts with each outcome, without practice. It is
        empty for a table without the column ``outcome``.
    notes : list of str
        Sentences that say what was left out, and why.
    """

    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    records: dict[Path, Record] = field(default_factory=dict)
    outcomes: dict[str, Counter[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __getattr__(self, task: str) -> pd.DataFrame:
        if task.startswith("_") or task not in SCHEMAS:
            raise AttributeError(f"Trials has no attribute {task!r}. The tasks are {', '.join(SCHEMAS)}.")
        return self.tables[task] if task in self.tables else pd.DataFrame()

    def __setattr__(self, name: str, value: Any) -> None:
        """Assigning to a task's attribute, as after filtering its table, changes what the analyses are given."""
        if name in self.__dataclass_fields__ or name not in SCHEMAS:
            super().__setattr__(name, value)
        elif len(value):
            self.tables[name] = value
        else:
            self.tables.pop(name, None)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]

    def __repr__(self) -> str:
        parts = []
        for row in self._overview().itertuples():
            parts.append(f"{row.task}, {count(row.trials, 'trial')} of {count(row.participants, 'participant')}")
        return f"<Trials: {'; '.join(parts) or 'none'}; {count(len(self.notes), 'note')}>"

    def _repr_html_(self) -> str:
        """What a notebook shows: the size of each task's table, and the first notes."""
        notes = self.notes[:_NOTES_SHOWN]
        if len(self.notes) > _NOTES_SHOWN:
            notes.append(f"There are {len(self.notes) - _NOTES_SHOWN} more in .notes.")
        items = "".join(f"<li>{html.escape(note)}</li>" for note in notes)
        overview = self._overview().to_html(index=False, border=0, escape=True)
        return f"<div><strong>Trials</strong>{overview}<ul>{items}</ul></div>"

    def _overview(self) -> pd.DataFrame:
        rows = []
        for task, table in self.tables.items():
            sessions = table[["participant", "session"]].drop_duplicates()
            rows.append((task, sessions["participant"].nunique(), len(sessions), len(table)))
        return pd.DataFrame(rows, columns=["task", "participants", "sessions", "trials"])


def read_trials(
    paths: Paths, *, pilots: bool = False, group: str | Sequence[str] | None = None, same_people: bool = False
) -> Trials:
    """Read study folders, session logs and trial tables, without what their registries leave out.

    Practice trials and aborted attempts are set aside. A folder's pilot sessions are read only with `pilots`, and
    its simulated sessions only if it has no others. A log's record says which task it holds. Any other table is
    known by its columns.

    Parameters
    ----------
    paths : path or list of paths
        Files, or folders, which are read with their subfolders.
    pilots : bool
        Includes the folders' pilot sessions. A pilot's log that is named is read without it.
    group : str or list of str
        Columns of the tables, or of the registry that goes with them, to be kept as the column ``group``. With
        several, each combination of their values is a group.
    same_people : bool
        Whether an ID that is in several studies is one person. Otherwise each gets its study's name before it.

    Returns
    -------
    Trials
        A table for each task, with one row a main trial. Its columns are ``participant``, ``session`` (as text),
        ``trial``, any ``group``, ``block``, ``correct`` (0 or 1), ``rt_s`` (seconds), any gaze columns, ``species``,
        those of the task's `Schema`, ``varied_settings`` and any that a script added if logs were read, ``source``
        (real, pilot or simulated), ``agent``, and the ``file`` and ``row`` that the trial came from.

    Raises
    ------
    RuleshiftError
        If there are no trials, a log's task is not installed, or a table is wrong. The message names the file and row.
    """
    trials = Trials()
    groups = _group_columns(group)
    collector = Collector(trials.notes, pilots, groups, same_people)
    by_task = _collect(paths, collector, trials)
    for task in _built_in_first(by_task):
        homes = [collector.gate.homes.home(table.path, table.record) for table in by_task[task]]
        joined = join_tables(by_task[task], task, trials.notes, homes, same_people)
        if len(joined) > 0:
            trials.tables[task] = joined

    trials.notes = list(dict.fromkeys(trials.notes))
    if not trials.tables:
        raise RuleshiftError(" ".join(["There are no trials to analyse.", *trials.notes]))
    if groups and all(table["group"].isna().all() for table in trials.tables.values()):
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
        table = trials.tables.get(task, pd.DataFrame())
        notes += trials.notes
    if table.empty:
        raise no_trials_of(task)
    return table, notes


def _group_columns(group: str | Sequence[str] | None) -> list[str]:
    names = [group] if isinstance(group, str) else group or []
    return [spreadsheets.column_name(name) for name in names]


def _collect(paths: Paths, collector: Collector, trials: Trials) -> dict[str, list[Table]]:
    """The tables of text that pass the gate, by task. Their records and outcomes go into `trials`."""
    if isinstance(paths, pd.DataFrame | Trials):
        raise RuleshiftError(f"Expected paths, not a {type(paths).__name__}. Give the study, or a file of its trials.")
    if isinstance(paths, str | PathLike):
        paths = [paths]
    tables: list[Table] = []
    for path in paths:
        tables.extend(collector.tables_at(Path(path)))
    tables = collector.gate.admit(tables)
    collector.gate.note_unmatched()

    by_task = defaultdict(list)
    for table in map(collector.completed, tables):
        by_task[table.task].append(table)
        trials.outcomes[table.name] = _count_outcomes(table.cells)
        trials.records[table.path] = table.record
    return by_task


def _built_in_first(tasks: Iterable[str]) -> list[str]:
    """An order of tasks that does not depend on the order of the files."""
    return sorted(tasks, key=lambda task: (task not in SCHEMAS.built_in, task))


def _count_outcomes(cells: pd.DataFrame) -> Counter[str]:
    if "outcome" not in cells:
        return Counter()
    outcomes = cells["outcome"].to_numpy(object)
    if "phase" in cells:
        outcomes = outcomes[cells["phase"].to_numpy(object) == "main"]
    return Counter(outcomes)
