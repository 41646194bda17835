"""What the results of every task share: who was in which group, and each table and measure, computed once."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from ruleshift.analysis.interfaces.display import Summarised
from ruleshift.analysis.interfaces.measure import Cell, Measure
from ruleshift.analysis.stats.differences import Differences
from ruleshift.analysis.stats.groups import group_labels, ungrouped
from ruleshift.core.arrays import Floats
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count, listing

VALUE_COLUMNS = ["value", "low", "high"]
_Index = dict[tuple[Any, ...], dict[int, int]]
"""For each combination of levels in a table, the row of each condition, by the condition's place."""


class Results(Summarised):
    """One task's trials, ready to be measured. A task with models keeps its fits in a subclass.

    A subclass with several conditions for a participant sets ``condition_keys`` and ``within``, and overrides
    ``conditions`` and ``counted_values``.

    Parameters
    ----------
    task : str
        The task's name.
    trials : pandas.DataFrame
        Its table from `read_trials`.
    seed : int
        Fixes every resampling.
    reading_notes : sequence of str
        What was left out in reading, and why.

    Attributes
    ----------
    condition_keys : tuple of str
        The columns of the trials that together name one participant in one condition.
    within : tuple of str
        The factors at each level of which groups are compared separately.
    """

    condition_keys: ClassVar[tuple[str, ...]] = ("participant",)
    within: ClassVar[tuple[str, ...]] = ()

    def __init__(self, task: str, trials: pd.DataFrame, seed: int = 0, reading_notes: Sequence[str] = ()) -> None:
        self.task = task
        self.trials = trials
        self.seed = seed
        self.reading_notes = reading_notes
        self._tables: dict[Callable[[Any], pd.DataFrame], pd.DataFrame] = {}
        self._computed: dict[str, _Computed] = {}
        self._indexes: dict[tuple[Any, ...], _Index] = {}

    @cached_property
    def conditions(self) -> pd.DataFrame:
        """A row for each participant and condition: ``participant``, ``group`` and any further factors."""
        first_trials = self.trials.drop_duplicates("participant").reset_index(drop=True)
        return first_trials[["participant"]].assign(group=group_labels(first_trials))

    @property
    def groups(self) -> list[str]:
        """The groups' labels, in the order in which they are first met."""
        return list(self.conditions["group"].unique())

    @cached_property
    def ungrouped(self) -> set[str]:
        """The labels of those who have no value in the column that was asked for. They are compared with no one."""
        return ungrouped(self.trials.drop_duplicates(list(self.condition_keys)), self.conditions["group"])

    @cached_property
    def differences(self) -> Differences:
        """The settings in which the sessions differ."""
        sessions = self.trials.drop_duplicates(["participant", "session"]).reset_index(drop=True)
        groups = self.conditions.groupby("participant")["group"].first()
        return Differences(sessions.assign(group=sessions["participant"].map(groups)))

    def table(self, analysis: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
        """Return the table of an analysis, which is computed once however many tests and figures use it.

        Parameters
        ----------
        analysis : callable
            A function of these results.

        Returns
        -------
        pandas.DataFrame
            What the function returns.
        """
        if analysis not in self._tables:
            self._tables[analysis] = analysis(self)
        return self._tables[analysis]

    def values(self, measure: Measure) -> pd.DataFrame:
        """Return a measure's values.

        Parameters
        ----------
        measure : Measure
            The measure.

        Returns
        -------
        pandas.DataFrame
            The rows and columns of ``conditions``, and ``value``, ``low`` and ``high``. The value is NaN where
            there is none, and so are the ends of its 95% interval.
        """
        numbers = pd.DataFrame(self._numbers(measure), self.conditions.index, VALUE_COLUMNS)
        return pd.concat([self.conditions, numbers], axis=1)

    def measure_table(self, measures: Sequence[Measure]) -> pd.DataFrame:
        """Return the values of several measures as one long table.

        Parameters
        ----------
        measures : sequence of Measure
            The measures.

        Returns
        -------
        pandas.DataFrame
            A row for each condition and measure, with the columns of ``conditions``, and ``measure`` (the ID),
            ``value``, ``unit``, ``low`` and ``high``.
        """
        numbers = np.empty((len(self.conditions), len(measures), len(VALUE_COLUMNS)))
        for index, measure in enumerate(measures):
            numbers[:, index] = self._numbers(measure)
        value, low, high = numbers.reshape(-1, len(VALUE_COLUMNS)).T
        ids = [measure.id for measure in measures] * len(self.conditions)
        units = [measure.unit for measure in measures] * len(self.conditions)
        rows = np.repeat(np.arange(len(self.conditions)), len(measures))
        table = self.conditions.iloc[rows].reset_index(drop=True)
        return table.assign(measure=ids, value=value, unit=units, low=low, high=high)

    def counted_values(self, measure: Measure) -> pd.DataFrame:
        """Return the values that tests and figures use: one for each participant at each level of ``within``.

        Parameters
        ----------
        measure : Measure
            The measure.

        Returns
        -------
        pandas.DataFrame
            The rows of `values` that count and have a value. A task whose participants can repeat a condition
            overrides this to choose among the repeats.
        """
        values = self.values(measure)
        return values[values["value"].notna()]

    def _summary(self) -> str:
        participants = count(self.conditions["participant"].nunique(), "participant")
        groups = listing([repr(group) for group in self.groups], most=3)
        return f"{count(len(self.trials), 'trial')} of {participants} in {groups}"

    def _overview(self) -> pd.DataFrame:
        """The table that a notebook shows."""
        return self.conditions

    def _numbers(self, measure: Measure) -> Floats:
        """The value and the ends of its interval, with a row for each condition."""
        if isinstance(measure.score, Cell):
            return self._read(measure.score)
        known = self._computed.get(measure.id)
        if known is None or known.score is not measure.score:
            known = _Computed(measure.score, self._compute(measure.id, measure.score))
            self._computed[measure.id] = known
        return known.numbers

    @cached_property
    def _place_of_condition(self) -> dict[tuple[Any, ...], int]:
        keys = self.conditions[list(self.condition_keys)].itertuples(index=False, name=None)
        return {key: place for place, key in enumerate(keys)}

    def _no_values(self) -> Floats:
        return np.full((len(self.conditions), len(VALUE_COLUMNS)), np.nan)

    def _read(self, cell: Cell) -> Floats:
        """The value and its interval for each condition, from the table of an analysis."""
        numbers = self._no_values()
        table = self.table(cell.analysis)
        if table.empty:
            return numbers
        row_of_place = self._rows_of(cell)
        places = list(row_of_place.keys())
        rows = list(row_of_place.values())
        for index, column in enumerate([cell.column, *(cell.interval or ())]):
            numbers[places, index] = table[column].to_numpy(float, na_value=np.nan)[rows]
        return numbers

    def _rows_of(self, cell: Cell) -> dict[int, int]:
        """The cell's row in its table, for the place of each condition that has one.

        Hundreds of measures read the same few tables, so each table is gone through once, for all its levels.
        """
        key = (cell.analysis, *cell.where)
        if key not in self._indexes:
            self._indexes[key] = self._index(self.table(cell.analysis), list(cell.where))
        return self._indexes[key].get(tuple(cell.where.values()), {})

    def _index(self, table: pd.DataFrame, level_columns: list[str]) -> _Index:
        conditions = table[list(self.condition_keys)].to_numpy(object).tolist()
        levels = table[level_columns].to_numpy(object, copy=True)
        levels[pd.isna(levels)] = None
        index: _Index = {}
        for row, (condition, level) in enumerate(zip(conditions, levels.tolist(), strict=True)):
            row_of_place = index.setdefault(tuple(level), {})
            place = self._place_of_condition[tuple(condition)]
            if place in row_of_place:
                raise ValueError(f"A measure's table has several rows for {condition} at the levels {level}.")
            row_of_place[place] = row
        return index

    def _compute(self, measure_id: str, score: Callable[[pd.DataFrame], float]) -> Floats:
        """The value for each condition, from a function of its trials. It has no interval."""
        numbers = self._no_values()
        for key, trials in self.trials.groupby(list(self.condition_keys), sort=False, observed=True):
            whom = ", ".join(f"{column} {level}" for column, level in zip(self.condition_keys, key, strict=True))
            try:
                result = score(trials.reset_index(drop=True))
            except Exception as error:  # A lab's own function can fail in any way.
                raise RuleshiftError(f"The measure {measure_id} failed for {whom}: {error!r}") from error
            numbers[self._place_of_condition[key], 0] = _as_number(result, f"The measure {measure_id}", whom)
        return numbers


class _Computed(NamedTuple):
    score: Callable[[pd.DataFrame], float]
    numbers: Floats


def _as_number(result: object, subject: str, whom: str) -> float:
    if result is pd.NA:
        return np.nan
    if not isinstance(result, int | float | np.integer | np.floating | np.bool_):
        returned = "None" if result is None else f"a {type(result).__name__}"
    elif np.isinf(result):
        returned = "infinity"
    else:
        return float(result)
    raise RuleshiftError(f"{subject} returned {returned} for {whom}; expected one number, or NaN where there is none.")
