"""The paper's tests, as far as the design supports them. Complexity is within participants, and schedule between.

The tables call a complexity a task, as the paper does. Each `runs` here is counted runs, with one measure's `value`.
"""

from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from ruleshift.analysis.dlr.models import COMPLEXITIES
from ruleshift.analysis.stats import classical
from ruleshift.analysis.stats.classical import Result
from ruleshift.analysis.wpt.conditions import NO_SCHEDULE
from ruleshift.analysis.wpt.measures import ACCURACY, DECLARED, ENTROPY
from ruleshift.analysis.wpt.results import WptResults

FOLLOW_UP = "simple effect"
BETWEEN = "between groups"
BOTH = "both tasks"
_SHORT_NAMES = {DECLARED.id: "declarations", ACCURACY.id: "accuracy", ENTROPY.id: "entropy"}


class Outcome(NamedTuple):
    test: str
    effect_of: str
    result: Result | None
    """None if the data cannot carry the test."""


class _Row(NamedTuple):
    groups: tuple[str, ...]
    """The one group that is tested, or the two that are compared."""
    measure_id: str
    outcome: Outcome


def statistical_tests(results: WptResults) -> pd.DataFrame:
    """Make every test that the design supports, within each group and then between groups.

    Parameters
    ----------
    results : WptResults
        What :func:`analyze_wpt` returns. Without fits, entropy is not tested.

    Returns
    -------
    pandas.DataFrame
        A row for each test that the data can carry:

        - ``group``: the group that is tested, or ``between groups``.
        - ``measure``, ``measure_id``: ``declarations``, ``accuracy`` or ``entropy``, and its ID in measures.csv.
        - ``test``, ``effect_of``: the kind of test and what it compares. "A less B" is A minus B.
        - ``statistic``, ``value``, ``df1``, ``df2``: the statistic's name, its value and its degrees of freedom.
        - ``p``: the two-sided p.
        - ``effect_size``, ``effect``, ``low``, ``high``: the effect size's name, its value and its 95% interval.
        - ``n``: the number of observations.
        - ``p_fdr``: p corrected over a measure's simple effects in one group, or over its tests between groups.
          It is NaN for other tests.
        - ``sessions_differ_in``: the settings in which the sessions behind the test differ. The column is there
          only if some do.
    """
    measures = [DECLARED, ACCURACY, ENTROPY] if results.fits else [DECLARED, ACCURACY]
    runs_by_measure = {measure.id: _by_group(results.counted_with(measure)) for measure in measures}
    groups = list(results.counted["group"].unique())
    comparable = [group for group in groups if group not in results.ungrouped]
    tried = [*_within_groups(runs_by_measure, groups), *_between_groups(runs_by_measure, comparable)]
    rows = [row for row in tried if row.outcome.result is not None]

    table = pd.DataFrame(map(_as_cells, rows), columns=["group", "measure", "test", "effect_of", *Result._fields])
    table["p_fdr"] = _corrected(table)
    table["measure_id"] = [row.measure_id for row in rows]
    return results.differences.beside(table, [row.groups for row in rows])


def unsupported(results: WptResults) -> list[str]:
    """Say what each group's design cannot test."""
    notes = []
    for group, runs in _by_group(results.counted_with(ACCURACY)).items():
        if len(_paired(runs)) < 3:
            how = "tasks are compared between participants" if runs["task"].nunique() > 1 else "tasks are not compared"
            notes.append(
                f"In {group}, fewer than three people did both tasks, so {how}, and there is no mixed ANOVA or McNemar "
                "test."
            )
        people = runs["participant"].nunique()
        sizes = _with_schedule(runs).groupby("schedule", observed=True)["participant"].nunique()
        if 0 < sizes.sum() < people:
            notes.append(
                f"In {group}, {people - sizes.sum()} people have no schedule, and are in no test that involves it."
            )
        if (sizes > 1).sum() < 2:
            notes.append(f"In {group}, no two schedules have two people each, so schedules are not compared.")
        elif sizes.nunique() > 1:
            listed = ", ".join(f"{size} {schedule}" for schedule, size in sizes.items())
            notes.append(f"In {group}, the schedules have unequal groups: {listed}.")
    return notes


def _within_groups(runs_by_measure: dict[str, dict[str, pd.DataFrame]], groups: list[str]) -> Iterator[_Row]:
    for group, measure_id in product(groups, runs_by_measure):
        runs = runs_by_measure[measure_id][group].dropna(subset="value")
        if measure_id == DECLARED.id:
            outcomes = list(_of_declarations(runs))
        else:
            compares_declarers = measure_id == ACCURACY.id
            outcomes = [*_across_complexities(runs), *_within_complexities(runs, compares_declarers)]
        for outcome in outcomes:
            yield _Row((group,), measure_id, outcome)


def _between_groups(runs_by_measure: dict[str, dict[str, pd.DataFrame]], groups: list[str]) -> Iterator[_Row]:
    measure_ids = [measure_id for measure_id in runs_by_measure if measure_id != DECLARED.id]
    for (first, second), complexity, measure_id in product(combinations(groups, 2), (*COMPLEXITIES, BOTH), measure_ids):
        runs = runs_by_measure[measure_id]
        result = classical.t_test(_values_in(runs[first], complexity), _values_in(runs[second], complexity))
        yield _Row((first, second), measure_id, Outcome("Welch t", f"{first} less {second}, {complexity}", result))


def _of_declarations(runs: pd.DataFrame) -> Iterator[Outcome]:
    paired = _paired(runs)
    yield Outcome("chi-square", "task", classical.chi_square(pd.crosstab(runs["task"], runs["value"])))
    yield Outcome("McNemar", "task", classical.mcnemar(paired["simple"], paired["complex"]))
    for complexity, complexity_runs in _with_schedule(runs).groupby("task", observed=True):
        counts = pd.crosstab(complexity_runs["schedule"], complexity_runs["value"])
        yield Outcome("chi-square", f"schedule, {complexity}", classical.chi_square(counts))


def _across_complexities(runs: pd.DataFrame) -> Iterator[Outcome]:
    paired = _paired(runs)
    by_schedule = _by_schedule(paired)
    has_anova = len(by_schedule) > 1
    if has_anova:
        yield from _mixed_design(by_schedule)

    # Those whom the ANOVA leaves out, for want of a schedule, are still in this test.
    people_in_anova = sum(len(people) for people in by_schedule.values())
    if not has_anova or people_in_anova < len(paired):
        yield Outcome("paired t", "simple less complex", classical.t_test(paired["simple"] - paired["complex"]))

    if runs["task"].nunique() > 1:
        unpaired = runs[~runs["participant"].isin(paired.index)]
        result = classical.t_test(_values_in(unpaired, "simple"), _values_in(unpaired, "complex"))
        yield Outcome("Welch t", "simple less complex, in those with one task", result)


def _mixed_design(by_schedule: dict[str, pd.DataFrame]) -> Iterator[Outcome]:
    """Test complexity, schedule and their interaction, and then their simple effects."""
    values = {schedule: people[list(COMPLEXITIES)] for schedule, people in by_schedule.items()}
    anova = classical.mixed_anova([table.to_numpy() for table in values.values()])
    yield Outcome("mixed ANOVA", "task", anova["within"])
    yield Outcome("mixed ANOVA", "schedule", anova["between"])
    yield Outcome("mixed ANOVA", "task × schedule", anova["interaction"])
    for schedule, table in values.items():
        result = classical.t_test(table["simple"] - table["complex"])
        yield Outcome(FOLLOW_UP, f"simple less complex, {schedule}", result)
    yield from _pairs_of_schedules({schedule: table.mean(axis=1) for schedule, table in values.items()}, BOTH)


def _within_complexities(runs: pd.DataFrame, compares_declarers: bool) -> Iterator[Outcome]:
    for complexity, complexity_runs in runs.groupby("task", observed=True):
        samples = {schedule: table["value"] for schedule, table in _by_schedule(complexity_runs).items()}
        yield Outcome("one-way ANOVA", f"schedule, {complexity}", classical.one_way_anova(list(samples.values())))
        yield from _pairs_of_schedules(samples, complexity)
        if compares_declarers:
            scored = complexity_runs.dropna(subset="declared")
            declarers = scored.loc[scored["declared"] == 1, "value"]
            others = scored.loc[scored["declared"] == 0, "value"]
            yield Outcome("Welch t", f"declarers less the rest, {complexity}", classical.t_test(declarers, others))


def _pairs_of_schedules(samples: dict[str, pd.Series], complexity: str) -> Iterator[Outcome]:
    for first, second in combinations(samples, 2):
        result = classical.t_test(samples[first], samples[second])
        yield Outcome(FOLLOW_UP, f"{first} less {second}, {complexity}", result)


def _as_cells(row: _Row) -> list[object]:
    test, effect_of, result = row.outcome
    assert result is not None
    group = row.groups[0] if len(row.groups) == 1 else BETWEEN
    return [group, _SHORT_NAMES[row.measure_id], test, effect_of, *result]


def _corrected(table: pd.DataFrame) -> pd.Series | float:
    """Correct p for the false discovery rate, in the rows that are one of many."""
    one_of_many = table[(table["test"] == FOLLOW_UP) | (table["group"] == BETWEEN)]
    if one_of_many.empty:
        return np.nan
    return one_of_many.groupby(["group", "measure"])["p"].transform(false_discovery_control)


def _by_group(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return dict(list(runs.groupby("group", sort=False)))


def _with_schedule(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["schedule"].astype(str) != NO_SCHEDULE]


def _by_schedule(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Split the rows among the schedules that have at least two."""
    parts = _with_schedule(table).groupby("schedule", observed=True)
    return {schedule: rows for schedule, rows in parts if len(rows) > 1}


def _values_in(runs: pd.DataFrame, complexity: str) -> pd.Series:
    """Return each participant's value in one complexity, or their mean over `BOTH`."""
    if complexity == BOTH:
        return _paired(runs)[list(COMPLEXITIES)].mean(axis=1)
    return runs[runs["task"].astype(str) == complexity].set_index("participant")["value"].dropna()


def _paired(runs: pd.DataFrame) -> pd.DataFrame:
    """Return the participants with a value in both complexities, as the columns simple, complex and schedule."""
    values = pd.DataFrame({complexity: _values_in(runs, complexity) for complexity in COMPLEXITIES})
    return values.dropna().join(runs.groupby("participant")["schedule"].first())
