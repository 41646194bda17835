"""The paper's tests, as far as the design supports them. Task is within participants, and schedule between."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from ruleshift.analysis.stats import classical
from ruleshift.analysis.stats.classical import Result
from ruleshift.analysis.wpt.results import SCHEDULES, TASKS, WptResults

MEASURES = {"accuracy": "accuracy", "mean_entropy_bits": "entropy"}
FOLLOW_UP = "simple effect"
BETWEEN = "between groups"
BOTH = "both tasks"
Tests = Iterator[tuple[str, str, Result | None]]


def statistical_tests(results: WptResults) -> pd.DataFrame:
    """A row for each `test` of an `effect` on a `measure`, within each group and then between groups.

    `p_fdr` is corrected over a measure's simple effects in one group, or its tests between groups.
    A test that the data cannot carry has no row. Where the sessions behind a test differ, `sessions_differ_in` says
    in what.
    """
    rows, groups = [], dict(iter(results.counted.groupby("group", sort=False)))
    behind: list[tuple[str, ...]] = []  # each row's groups
    for group, runs in groups.items():
        found = [
            ("declarations", _declarations(runs)),
            *((name, _effects(runs, column)) for column, name in MEASURES.items()),
        ]
        rows += [
            [group, measure, test, effect, *result]
            for measure, tests in found
            for test, effect, result in tests
            if result
        ]
        behind += [(group,)] * (len(rows) - len(behind))
    for (first, second), task, (column, measure) in (
        (pair, task, item)
        for pair in combinations([g for g in groups if g not in results.ungrouped], 2)
        for task in (*TASKS, BOTH)
        for item in MEASURES.items()
    ):
        samples = (_values(runs, task, column) for runs in (groups[first], groups[second]))
        if result := classical.t_test(*samples):
            rows.append([BETWEEN, measure, "Welch t", f"{first} less {second}, {task}", *result])
            behind.append((first, second))
    table = pd.DataFrame(rows, columns=["group", "measure", "test", "effect_of", *Result._fields])
    follow_ups = table[(table["test"] == FOLLOW_UP) | (table["group"] == BETWEEN)].groupby(["group", "measure"])["p"]
    table["p_fdr"] = follow_ups.transform(false_discovery_control) if len(follow_ups) else np.nan
    return results.differences.beside(table, behind)


def unsupported(results: WptResults) -> list[str]:
    """What each group's design cannot test, in words."""
    notes = []
    for group, runs in results.counted.groupby("group", sort=False):
        both, sizes = (
            _paired(runs, "accuracy"),
            _scheduled(runs).groupby("schedule", observed=True)["participant"].nunique(),
        )
        if len(both) < 3:
            how = "tasks are compared between participants" if runs["task"].nunique() > 1 else "tasks are not compared"
            notes.append(
                f"In {group}, fewer than three people did both tasks, so {how}, and there is no mixed ANOVA or McNemar "
                "test."
            )
        if 0 < (absent := runs["participant"].nunique() - sizes.sum()) < runs["participant"].nunique():
            notes.append(f"In {group}, {absent} people have no schedule, and are in no test that involves it.")
        if (sizes > 1).sum() < 2:
            notes.append(f"In {group}, no two schedules have two people each, so schedules are not compared.")
        elif sizes.nunique() > 1:
            listed = ", ".join(f"{size} {name}" for name, size in sizes.items())
            notes.append(f"In {group}, the schedules have unequal groups: {listed}.")
    return notes


def _values(runs: pd.DataFrame, task: str, column: str) -> pd.Series:
    if task == BOTH:
        return _paired(runs, column)[list(TASKS)].mean(axis=1)
    return runs.loc[runs["task"] == task, column].dropna()


def _scheduled(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["schedule"].astype(str) != SCHEDULES[-1]]


def _paired(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """The participants with a value in both tasks: the columns simple, complex and schedule."""
    tasks = {
        task: runs[runs["task"].astype(str) == task].set_index("participant")[column].astype(float) for task in TASKS
    }
    return pd.DataFrame(tasks).dropna().join(runs.groupby("participant")["schedule"].first())


def _by_schedule(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {name: own for name, own in _scheduled(table).groupby("schedule", observed=True) if len(own) > 1}


def _declarations(runs: pd.DataFrame) -> Tests:
    scored, both = runs.dropna(subset="declared"), _paired(runs, "declared")
    yield "chi-square", "task", classical.chi_square(pd.crosstab(scored["task"], scored["declared"]))
    yield "McNemar", "task", classical.mcnemar(both["simple"], both["complex"])
    for task, own in _scheduled(scored).groupby("task", observed=True):
        yield "chi-square", f"schedule, {task}", classical.chi_square(pd.crosstab(own["schedule"], own["declared"]))


def _effects(runs: pd.DataFrame, column: str) -> Tests:
    runs, both = runs.dropna(subset=column), _paired(runs, column)
    by_task, cells = dict(iter(runs.groupby("task", observed=True))), _by_schedule(both)
    if len(cells) > 1:
        anova = classical.mixed_anova([own[list(TASKS)].to_numpy() for own in cells.values()])
        for name, result in zip(("task", "schedule", "task × schedule"), anova.values(), strict=True):
            yield "mixed ANOVA", name, result
        for name, own in cells.items():
            yield FOLLOW_UP, f"simple less complex, {name}", classical.t_test(own["simple"] - own["complex"])
        yield from _pairs({name: own[list(TASKS)].mean(axis=1) for name, own in cells.items()}, BOTH)
    if len(cells) < 2 or sum(map(len, cells.values())) < len(both):  # everyone, whatever their schedule
        yield "paired t", "simple less complex", classical.t_test(both["simple"] - both["complex"])
    if len(by_task) > 1:
        alone = (own.loc[~own["participant"].isin(both.index), column] for own in by_task.values())
        yield "Welch t", "simple less complex, in those with one task", classical.t_test(*alone)
    for task, own in by_task.items():
        samples = {name: cell[column] for name, cell in _by_schedule(own).items()}
        yield "one-way ANOVA", f"schedule, {task}", classical.one_way_anova(list(samples.values()))
        yield from _pairs(samples, task)
        if column == "accuracy":
            sides = (own.loc[own["declared"].eq(value).fillna(False), column] for value in (1, 0))
            yield "Welch t", f"declarers less the rest, {task}", classical.t_test(*sides)


def _pairs(samples: dict[str, pd.Series], where: str) -> Tests:
    for first, second in combinations(samples, 2):
        yield FOLLOW_UP, f"{first} less {second}, {where}", classical.t_test(samples[first], samples[second])
