"""Figures of the weather task that summarise groups. Each has a row for each group."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.dlr.models import BUILT_IN, COMPLEXITIES
from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, colors, points_and_means, styled
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.wpt import courses
from ruleshift.analysis.wpt.conditions import SCHEDULES
from ruleshift.analysis.wpt.measures import ACCURACY, BEST_CONSTANT, CEILING, ENTROPY
from ruleshift.analysis.wpt.results import WptResults

_SCHEDULE_COLORS = dict(zip(SCHEDULES, ("#56B4E9", "#E69F00", "#CC79A7", "#0072B2"), strict=True))
_COMPLEXITY_COLORS = colors(COMPLEXITIES)
_GUESSING_COLOR = "#BBBBBB"
_BENCHMARKS: list[tuple[Measure, Any]] = [(CEILING, "--"), (BEST_CONSTANT, ":")]  # with the dashes of their lines
_BENCHMARK_LINE: dict[str, Any] = {"color": "0.3", "linewidth": 0.9}


@styled
def accuracy_and_entropy(results: WptResults) -> Figure:
    """Draw accuracy by complexity and by schedule and, if models were fitted, entropy by both (Fig. 2)."""
    groups = results.counted.groupby("group", sort=False)
    widths = [2, 3, 3] if results.fits else [2, 3]
    figure = Figure((WIDTH_IN, 0.5 + 2.3 * len(groups)))
    panels = figure.subplots(len(groups), len(widths), squeeze=False, width_ratios=widths)
    for (group, runs), row in zip(groups, panels, strict=True):
        accuracy_limits = (min(0.4, _values(results, ACCURACY, runs).min() - 0.03), 1.02)
        _accuracy_by_complexity(row[0], results, runs)
        row[0].set_ylim(accuracy_limits)
        row[0].set_title(group, loc="left")
        _by_schedule(row[1], results, runs, ACCURACY)
        row[1].set_ylim(accuracy_limits)
        if results.fits:
            _by_schedule(row[2], results, runs, ENTROPY)
            row[2].set_ylim(-0.05, 1.68)
    _add_legend(figure, {name: _COMPLEXITY_COLORS[name] for name in _levels(results.counted["task"])}, results)
    return figure


@styled
def learning_curves(results: WptResults) -> Figure:
    """Draw accuracy over trials under each schedule: the mean over runs, and its standard error."""
    curves = results.table(courses.learning_curves)
    last_trial = curves["trial"].max() + curves["trial"].min()  # a stretch is plotted at its middle
    figure, panels = _panels_by_group_and_complexity(results, height_in=2.3, sharey=True)
    for axes, runs in panels:
        for schedule, rows in courses.of_runs(curves, runs, "schedule").groupby("schedule", observed=True):
            accuracy = rows.groupby("trial")["accuracy"]
            mean = accuracy.mean()
            error = accuracy.sem()
            axes.plot(mean, "o-", color=_SCHEDULE_COLORS[schedule], markersize=3)
            axes.fill_between(mean.index, mean - error, mean + error, color=_SCHEDULE_COLORS[schedule], alpha=0.2, lw=0)
        for benchmark, dashes in _BENCHMARKS:
            axes.axhline(_values(results, benchmark, runs).mean(), linestyle=dashes, **_BENCHMARK_LINE)
        axes.set(xlabel="Trial", ylabel=_label(ACCURACY), xlim=(0, last_trial))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(min(0.4, axes.get_ylim()[0]), 1.03)  # all panels share it

    schedules = _levels(results.counted["schedule"])
    named = schedules if len(schedules) > 1 else []
    _add_legend(figure, {name: _SCHEDULE_COLORS[name] for name in named}, results)
    return figure


@styled
def favoured_models(results: WptResults) -> Figure:
    """Draw how many runs each model wins: under each schedule or, in a simulation with several, for each agent."""
    palette = _model_colors(results.learners)
    figure, panels = _panels_by_group_and_complexity(results, height_in=1.7, sharey=False)
    for axes, runs in panels:
        by = "agent" if runs["agent"].nunique() > 1 else "schedule"
        wins = pd.crosstab(runs[by], runs["best_model"]).reindex(columns=list(palette), fill_value=0)
        starts = wins.cumsum(axis=1) - wins
        places = range(len(wins))
        for model, color in palette.items():
            bars = axes.barh(places, wins[model], 0.7, starts[model], color=color, edgecolor="white", label=model)
            labels = [str(count) if count else "" for count in wins[model]]
            axes.bar_label(bars, labels, label_type="center", color="black" if model == "guessing" else "white")
        axes.set_yticks(places, wins.index)
        axes.set(xlabel="Runs", ylabel=by.capitalize(), ylim=(len(wins) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def _accuracy_by_complexity(axes: Axes, results: WptResults, runs: pd.DataFrame) -> None:
    for place, (complexity, complexity_runs) in enumerate(runs.groupby("task", observed=True)):
        accuracy = _values(results, ACCURACY, complexity_runs).to_numpy()
        points_and_means(axes, np.full(len(accuracy), place), accuracy, _COMPLEXITY_COLORS[complexity], 0.7)
        for benchmark, dashes in _BENCHMARKS:
            level = _values(results, benchmark, complexity_runs).mean()
            axes.plot([place - 0.4, place + 0.4], [level, level], linestyle=dashes, **_BENCHMARK_LINE)
    _label_axes(axes, "Task", _levels(runs["task"]), ACCURACY)


def _by_schedule(axes: Axes, results: WptResults, runs: pd.DataFrame, measure: Measure) -> None:
    """Draw the complexities side by side at each schedule."""
    schedules = _levels(runs["schedule"])
    by_complexity = runs.groupby("task", observed=True)
    for turn, (complexity, complexity_runs) in enumerate(by_complexity):
        places = np.array([schedules.index(schedule) for schedule in complexity_runs["schedule"]])
        shift = 0.4 * (turn - (len(by_complexity) - 1) / 2)
        values = _values(results, measure, complexity_runs).to_numpy()
        points_and_means(axes, places + shift, values, _COMPLEXITY_COLORS[complexity], 0.4)
    _label_axes(axes, "Schedule", schedules, measure)


def _panels_by_group_and_complexity(
    results: WptResults, height_in: float, sharey: bool
) -> tuple[Figure, list[tuple[Axes, pd.DataFrame]]]:
    """Make a row for each group and a column for each complexity. Return the panels that have runs, with those runs."""
    groups = list(results.counted["group"].unique())
    complexities = _levels(results.counted["task"])
    figure = Figure((WIDTH_IN, 0.5 + height_in * len(groups)))
    grid = figure.subplots(len(groups), len(complexities), sharey=sharey, squeeze=False)
    for axes in grid.flat:
        axes.set_visible(False)
    panels = []
    for (group, complexity), runs in results.counted.groupby(["group", "task"], observed=True):
        axes = grid[groups.index(group), complexities.index(complexity)]
        axes.set_visible(True)
        axes.set_title(f"{group}: {complexity} task", loc="left")
        panels.append((axes, runs))
    return figure, panels


def _model_colors(learners: Sequence[str]) -> dict[str, str]:
    """A built-in model has the same color in every figure. A lab's models take the colors that are left."""
    built_in = colors(list(BUILT_IN))
    spare = cycle(PALETTE[len(built_in) :])
    palette = {name: built_in[name] if name in built_in else next(spare) for name in learners}
    return {**palette, "guessing": _GUESSING_COLOR}


def _add_legend(figure: Figure, palette: Mapping[str, str], results: WptResults) -> None:
    handles = [Line2D([], [], color=color, marker="o", markersize=4, label=name) for name, color in palette.items()]
    for benchmark, dashes in _BENCHMARKS:
        if len(results.counted_values(benchmark)):
            handles.append(Line2D([], [], label=benchmark.name.lower(), linestyle=dashes, **_BENCHMARK_LINE))
    if handles:
        figure.legend(handles=handles, loc="outside upper center", ncols=5)


def _label_axes(axes: Axes, factor: str, levels: Sequence[str], measure: Measure) -> None:
    axes.set_xticks(range(len(levels)), levels)
    axes.set(xlabel=factor, xlim=(-0.55, len(levels) - 0.45), ylabel=_label(measure))


def _label(measure: Measure) -> str:
    return f"{measure.name} ({measure.unit})"


def _values(results: WptResults, measure: Measure, runs: pd.DataFrame) -> pd.Series:
    return results.values(measure)["value"].loc[runs.index]


def _levels(column: pd.Series) -> list[str]:
    """List the categories that occur, in their order."""
    return list(column.cat.remove_unused_categories().cat.categories)
