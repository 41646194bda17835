"""A task's trial table: its columns, and how a table of them is checked."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.schema import shared_checks
from ruleshift.participants.schema.cells import (
    DATAFRAME,
    as_cells,
    has_origins,
    main_rows,
    with_origins,
    with_plain_names,
)
from ruleshift.participants.schema.column import Column, holds_allowed_values
from ruleshift.participants.schema.shared_columns import (
    ADDED_BY_READING,
    SHARED_LOG_COLUMNS,
    find_column,
    shared_column,
)

_SESSION_KEYS = ("participant", "session")


@dataclass(frozen=True, eq=False, repr=False)
class Schema:
    """A task's trial table.

    Every task's table has ``participant``, ``trial`` and ``correct``, and may have the other columns that every log
    has, such as ``session``, ``block`` and ``rt_s``. A schema lists only the task's own columns. A task that needs
    checks across its columns subclasses this, and overrides `check_trials`.

    Parameters
    ----------
    name : str
        The task's name, as in its logs' names and records.
    title : str
        The task's name for people, as in a report's heading.
    columns : sequence of Column
        The task's own columns.
    answer : str
        The column that holds the answer. It is empty on a trial without one.
    run_keys : sequence of str
        The columns that identify one run of consecutive trials: ``participant``, ``session``, and any of the task's
        own with which ``trial`` starts anew.
    description : str
        One sentence on the task, for the archives. It may be left empty.
    """

    name: str
    title: str
    columns: Sequence[Column]
    _: KW_ONLY
    answer: str
    run_keys: Sequence[str] = _SESSION_KEYS
    description: str = ""

    meanings: ClassVar[Mapping[str, str]] = {}
    """What shared columns, such as ``block``, and the conditions of a session mean in this task."""
    rewards_every_correct_answer: ClassVar[bool] = False
    """Whether the analyses take every correct answer, and no other, to be rewarded. Other tables are then refused."""
    shown_as_feedback: ClassVar[str] = ""
    """The column, if any, whose value the feedback shows. Another lab may have called that ``feedback``."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(self.columns))
        object.__setattr__(self, "run_keys", list(self.run_keys))  # pandas takes a tuple for one key
        _refuse_wrong_definition(self)

    def __repr__(self) -> str:
        return f"<Schema {self.name}: {', '.join(column.name for column in self.columns)}>"

    # The columns.

    @property
    def required(self) -> list[str]:
        """The columns that every table of this task has. A family is named with its placeholders."""
        keys = [key for key in self.run_keys if key != "session"]
        task_columns = [column.name for column in self._required_columns if column.name not in keys]
        return [*keys, "trial", *task_columns, "correct"]

    def missing(self, names: Collection[str]) -> list[str]:
        """Find the required columns that a table lacks.

        Parameters
        ----------
        names : collection of str
            The names of the table's columns.

        Returns
        -------
        list of str
            Empty if the table has all that it needs. A family needs one member.
        """
        families = [column.name for column in self.columns if column.is_family and column.names_among(names)]
        return [name for name in self.required if name not in names and name not in families]

    def column(self, name: str) -> Column | None:
        """Look up a column of this task's logs, tables or exports, be it the task's own or a shared one.

        Parameters
        ----------
        name : str
            The column's name, such as ``"rt_s"`` or ``"look2_s"``.

        Returns
        -------
        Column or None
            The column with its meaning, unit and kind. None for one that a lab has added.
        """
        if name not in self._looked_up:
            column = shared_column(name) or find_column(self.columns, name)
            if column and name in self.meanings:
                column = replace(column, meaning=self.meanings[name])
            self._looked_up[name] = column
        return self._looked_up[name]

    def reads(self, column: str) -> bool:
        """Tell whether analyses read a column.

        Parameters
        ----------
        column : str
            The column's name.

        Returns
        -------
        bool
            False for a column that is only logged, such as ``attempt``, and for one that a lab has added.
        """
        found = self.column(column)
        return found is not None and found.read

    def logs(self, column: str) -> bool:
        """Tell whether ruleshift or the task writes a column into a session's log.

        Parameters
        ----------
        column : str
            The column's name.

        Returns
        -------
        bool
            False for a column that a lab's copy of the script, or an export, has added.
        """
        return find_column([*SHARED_LOG_COLUMNS, *self.columns], column) is not None

    def answer_columns(self, names: Iterable[str]) -> list[str]:
        """Pick out the columns that hold the answer.

        Parameters
        ----------
        names : iterable of str
            The names of a table's columns.

        Returns
        -------
        list of str
            The column `answer`, or the members of that family.
        """
        by_name = {column.name: column for column in self.columns}
        return by_name[self.answer].names_among(names)

    def answered(self, trials: pd.DataFrame) -> pd.Series:
        """Tell which trials have an answer.

        Parameters
        ----------
        trials : DataFrame
            A checked table.

        Returns
        -------
        Series of bool
            One value a trial.
        """
        return trials[self.answer_columns(trials.columns)].notna().any(axis=1)

    # Checking a table.

    def check(self, table: pd.DataFrame, notes: list[str] | None = None) -> pd.DataFrame:
        """Check a table's values as those of a file are checked, and put its main trials in order.

        The error names the first wrong row, by its position from 0. IDs are taken as they are. To apply a registry
        too, and to find sessions that are there twice, use `read_trials`.

        Parameters
        ----------
        table : DataFrame
            One row a trial or attempt, as values or as text. Letter case, spaces and row order make no difference.
        notes : list of str or None
            A list to which a sentence is added for whatever is left out.

        Returns
        -------
        DataFrame
            One row a main trial: the `run_keys`, ``trial``, ``block``, ``correct``, ``rt_s`` in seconds, any gaze
            columns, ``species``, the task's columns, the table's other columns as they are, and then ``source``,
            ``agent``, ``file`` and ``row``.
        """
        notes = [] if notes is None else notes
        table = with_plain_names(table, self.reads)
        missing = self.missing(table.columns)
        if missing:
            raise RuleshiftError(f"{DATAFRAME} lacks {', '.join(missing)}, which a {self.name.upper()} table needs.")
        cells = as_cells(table, self.reads)
        cells = with_origins(self.without_false_columns(cells, DATAFRAME, notes), table)
        cells["participant"] = cells["participant"].astype(object).str.strip()
        cells = main_rows(cells, self.name, notes)
        if cells.empty:
            raise RuleshiftError(f"{DATAFRAME} has no main trials.")
        others = [name for name in table.columns if not self.reads(name) and name not in ADDED_BY_READING]
        return self.check_cells(cells, table[others], notes)

    def check_cells(self, cells: pd.DataFrame, carried: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
        """Turn the text of main trials into a trial table. Every file and every DataFrame passes through here.

        Parameters
        ----------
        cells : DataFrame
            The main trials as text, each with its ``session``, ``source``, ``agent``, ``file`` and ``row``.
        carried : DataFrame
            Columns to keep as they are, with the same index.
        notes : list of str
            A list to which a sentence is added for whatever is left out.

        Returns
        -------
        DataFrame
            The table that `check` describes.
        """
        trials = shared_checks.parse_shared_columns(cells)
        self.add_columns(trials, cells)
        self.check_trials(trials)
        trials["rt_s"] = shared_checks.true_response_times(trials, self.answered(trials), notes)
        trials = shared_checks.in_order(trials.join(carried), self.run_keys)
        shared_checks.refuse_broken_runs(trials, self.run_keys)
        return trials

    # What a task with checks of its own overrides.

    def add_columns(self, trials: pd.DataFrame, cells: pd.DataFrame) -> None:
        """Give a table the values of the task's own columns.

        Parameters
        ----------
        trials : DataFrame
            The shared columns so far. It is changed in place.
        cells : DataFrame
            The same rows as text.
        """
        for column in self.columns:
            names = column.names_among(cells.columns) if column.is_family else [column.name]
            for name in names:
                member = self.column(name)
                if member and member.read:
                    trials[name] = member.parse(cells)

    def check_trials(self, trials: pd.DataFrame) -> None:
        """Raise `RuleshiftError` for trials whose columns contradict each other. By default nothing is refused.

        Parameters
        ----------
        trials : DataFrame
            The main trials as values, not yet in order. ``file`` and ``row`` say where each came from.
        """

    def refuse_other_designs(self, cells: pd.DataFrame, where: str) -> None:
        """Raise `RuleshiftError` for a related experiment that would be scored wrongly. By default there is none.

        Parameters
        ----------
        cells : DataFrame
            A table of text that has no record. Any column may be missing.
        where : str
            The table's name, for the message.
        """

    def without_false_columns(self, cells: pd.DataFrame, where: str, notes: list[str]) -> pd.DataFrame:
        """Leave out the columns that are named like a family's members but hold something else. By default none are.

        Parameters
        ----------
        cells : DataFrame
            One table's text, with the required columns.
        where : str
            The table's name, for the note.
        notes : list of str
            A list to which a sentence is added if columns are left out.

        Returns
        -------
        DataFrame
            The text of the other columns.
        """
        return cells

    def read_scores(self, study: Path, notes: list[str]) -> Mapping[Any, int]:
        """Read the scores that a study keeps apart from its logs. By default there are none.

        Parameters
        ----------
        study : Path
            The study's folder.
        notes : list of str
            A list to which a sentence is added for each score that does not count.

        Returns
        -------
        mapping
            The scores, in the form that `add_scores` takes.
        """
        return {}

    def add_scores(self, cells: pd.DataFrame, log: str, scores: Mapping[Any, int]) -> pd.DataFrame:
        """Give a log the scores that its study keeps for it.

        Parameters
        ----------
        cells : DataFrame
            The log's text.
        log : str
            The log's name, without its suffix.
        scores : mapping
            What `read_scores` gave.

        Returns
        -------
        DataFrame
            The text, with any new columns.
        """
        return cells

    def settings_met(self, settings: Mapping[str, Any]) -> Mapping[str, Any]:
        """Pick out the settings by which sessions are compared, to warn of groups that were run differently.

        Parameters
        ----------
        settings : mapping
            The study's settings, as a session's record has them.

        Returns
        -------
        mapping
            By default, all of them. A task may leave out those that its log holds, or that only organise the study.
        """
        return settings

    def content_columns(self, names: Iterable[str]) -> list[str]:
        """Pick out the columns that say what was shown and answered. A copy of a session has the same values there.

        Parameters
        ----------
        names : iterable of str
            The names of a checked table's columns.

        Returns
        -------
        list of str
            By default, the task's own required columns.
        """
        return [name for name in names if find_column(self._required_columns, name)]

    def tells_apart(self, first: pd.DataFrame, second: pd.DataFrame) -> bool:
        """Tell whether the task's optional columns show that two runs with the same content are no copies.

        Parameters
        ----------
        first, second : DataFrame
            Equally many checked trials of each run.

        Returns
        -------
        bool
            By default, whether any of them differs on a trial for which both runs have it.
        """
        optional = [column for column in self.columns if column.read and not column.required]
        return any(
            shared_checks.values_differ(first[name], second[name])
            for column in optional
            for name in column.names_among(first.columns)
        )

    def is_as_checked(self, trials: pd.DataFrame) -> bool:
        """Tell quickly whether a table is a part of a checked one, with its values still spelt as they were.

        Parameters
        ----------
        trials : DataFrame
            Any table.

        Returns
        -------
        bool
            If False, the table is checked in full before a model sees it.
        """
        if not has_origins(trials):
            return False
        all_names = trials.columns.tolist()
        for column in self._required_columns:
            names = column.names_among(all_names)
            if not names or not all(holds_allowed_values(column, trials[name]) for name in names):
                return False
        return True

    @cached_property
    def _required_columns(self) -> list[Column]:
        return [column for column in self.columns if column.required and column.read]

    @cached_property
    def _looked_up(self) -> dict[str, Column | None]:
        return {}


def _refuse_wrong_definition(schema: Schema) -> None:
    """Tell a task's author of a mistake at once, rather than when the first session is read."""
    names = [column.name for column in schema.columns]
    for name in names:
        if names.count(name) > 1:
            raise RuleshiftError(f"The schema of {schema.name} lists the column {name} twice.")
        if shared_column(name) or name in ADDED_BY_READING:
            raise RuleshiftError(
                f"The schema of {schema.name} lists {name}, a name that ruleshift uses for every task. Leave the "
                "column out, or rename it."
            )
    required = [column for column in schema.columns if column.required and column.read]
    answers = [column.name for column in required]
    if schema.answer not in answers:
        raise RuleshiftError(
            f"The answer of {schema.name} is {schema.answer!r}; expected one of its required columns: "
            f"{', '.join(answers)}."
        )
    keys = [column.name for column in required if not (column.may_be_empty or column.is_family)]
    if tuple(schema.run_keys[:2]) != _SESSION_KEYS or not set(schema.run_keys[2:]) <= set(keys):
        raise RuleshiftError(
            f"The run_keys of {schema.name} are {', '.join(schema.run_keys)}; expected participant, session, and then "
            "only such of its own columns as are never empty."
        )
