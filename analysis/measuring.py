"""From the trials of any tasks to each one's results, and to one table of all their measures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from ruleshift.analysis.gaze.measures import gaze_measures
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.options import Options
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.core.arguments import as_list
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import count
from ruleshift.participants.reading.reader import Trials

_VALUE_COLUMNS = ["measure", "value", "unit", "low", "high"]


@dataclass(frozen=True)
class MeasuredTask:
    """One task's results, with its measures by where they come from."""

    results: Results
    of_the_task: Sequence[Measure]
    of_gaze: Sequence[Measure]
    added: Sequence[Measure]
    """Those that the lab passed to the analysis."""

    @property
    def measures(self) -> list[Measure]:
        return [*self.of_the_task, *self.of_gaze, *self.added]


@dataclass(frozen=True, repr=False)
class Measured:
    """Everything that was read and computed. A function that makes a section of the report is given this.

    Parameters
    ----------
    trials : dict of str to pandas.DataFrame
        The trial table of each task in the data, by the task's name.
    results : dict of str to Results
        The results of each of those tasks.
    measures : pandas.DataFrame
        The table of measures.csv, as `score_participants` describes it.
    """

    trials: Mapping[str, pd.DataFrame]
    results: Mapping[str, Results]
    measures: pd.DataFrame

    def __repr__(self) -> str:
        return f"<Measured: {count(len(self.measures), 'value')} of {', '.join(self.results)}>"


def assign_measures(measures: Iterable[Measure] | Measure, tasks: Sequence[str]) -> dict[str, list[Measure]]:
    """Sort a lab's measures by task. Every task in the data has an entry, and so has any other that one names."""
    assigned: dict[str, list[Measure]] = {task: [] for task in tasks}
    for measure in as_list(measures):
        assigned.setdefault(_task_of(measure, tasks), []).append(measure)
    # This finds most duplicates before any model is fitted. `measure_task` finds those that depend on the results.
    for task in tasks:
        if assigned[task]:
            _check_ids([*TASK_ANALYSES[task].measures, *assigned[task]], task)
    return assigned


def measure_task(task: str, trials: Trials, options: Options, added: Sequence[Measure]) -> MeasuredTask:
    """Make one task's results, and list its measures."""
    analysis = TASK_ANALYSES[task]
    results = analysis.results(trials, options)

    def available(measures: Iterable[Measure]) -> list[Measure]:
        return [measure for measure in measures if options.fit or not measure.needs_fit]

    of_the_task = available(analysis.measures_for(results))
    measured = MeasuredTask(results, of_the_task, gaze_measures(trials, results), available(added))
    _check_ids(measured.measures, task, factors=list(results.conditions.columns))
    return measured


def measure_table(tasks: Mapping[str, MeasuredTask]) -> pd.DataFrame:
    """The table of measures.csv. A factor that only some task has is empty in the others' rows."""
    parts = []
    factors = ["participant", "paradigm"]
    for task, measured in tasks.items():
        parts.append(measured.results.measure_table(measured.measures).assign(paradigm=task))
        factors += [factor for factor in measured.results.conditions.columns if factor not in factors]
    with_rows = [part for part in parts if len(part)] or parts
    return pd.concat(with_rows, ignore_index=True).reindex(columns=[*factors, *_VALUE_COLUMNS])


def definition_table(tasks: Mapping[str, MeasuredTask]) -> pd.DataFrame:
    """The table of measure_definitions.csv."""
    rows = []
    for task, measured in tasks.items():
        for measure in measured.measures:
            rows.append([task, measure.id, measure.name, measure.unit, measure.meaning or f"{measure.name}."])
    return pd.DataFrame(rows, columns=["paradigm", "measure", "name", "unit", "meaning"])


def _task_of(measure: object, tasks: Sequence[str]) -> str:
    if not isinstance(measure, Measure):
        raise RuleshiftError(f"measures holds {measure!r}; expected each to be a Measure(id, name, unit, function).")
    if measure.task is None:
        if len(tasks) > 1:
            raise RuleshiftError(
                f"The data hold several tasks, so the measure {measure.id} must name its own: give it "
                f"{' or '.join(f'task={task!r}' for task in tasks)}."
            )
        return tasks[0]
    if measure.task not in TASK_ANALYSES:
        raise RuleshiftError(
            f"The task of the measure {measure.id} is {measure.task!r}; expected one of {', '.join(TASK_ANALYSES)}."
        )
    return measure.task


def _check_ids(measures: Iterable[Measure], task: str, factors: Sequence[str] = ()) -> None:
    seen = set()
    for measure in measures:
        if measure.id in seen:
            raise RuleshiftError(f"The task {task} has two measures with the ID {measure.id}. Give yours another.")
        if measure.id in factors:
            raise RuleshiftError(f"The ID {measure.id} names a column of the tables. Give the measure another.")
        seen.add(measure.id)
