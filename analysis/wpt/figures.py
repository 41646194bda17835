"""Figures of the weather task that summarise groups. Each has a row for each group."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis import wpt
from ruleshift.analysis.dlr.models import BUILT_IN as LEARNERS
from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, points_and_means, styled
from ruleshift.analysis.wpt.results import SCHEDULES, TASKS
from ruleshift.participants.reading.checking import WPT_RUN

MODEL_COLORS = {**dict(zip(LEARNERS, PALETTE, strict=False)), "guessing": "#BBBBBB"}
_SCHEDULE_COLORS = dict(zip(SCHEDULES, ("#56B4E9", "#E69F00", "#CC79A7", "#0072B2"), strict=True))
_TASK_COLORS = dict(zip(TASKS, PALETTE, strict=False))
_BENCHMARKS: dict[str, Any] = {"ceiling": ("ceiling", "--"), "best_constant": ("best constant answer", ":")}


@styled
def accuracy_and_entropy(results: wpt.WptResults) -> Figure:
    """Accuracy by task and by schedule, and entropy by both (Fig. 2)."""
    groups = results.counted.groupby("group", sort=False)
    figure = Figure((WIDTH_IN, 0.5 + 2.3 * len(groups)))
    for (group, runs), row in zip(
        groups, figure.subplots(len(groups), 3, squeeze=False, width_ratios=[2, 3, 3]), strict=True
    ):
        tasks, schedules = (
            list(runs[name].cat.remove_unused_categories().cat.categories) for name in ("task", "schedule")
        )
        for turn, task in enumerate(tasks):
            own, color = runs[runs["task"] == task], _TASK_COLORS[task]
            points_and_means(row[0], np.full(len(own), turn), own["accuracy"].to_numpy(), color, 0.7)
            for column, (_, dashes) in _BENCHMARKS.items():
                row[0].plot([turn - 0.4, turn + 0.4], [own[column].mean()] * 2, color="0.3", linestyle=dashes, lw=0.9)
            places = np.array([schedules.index(name) for name in own["schedule"]])
            for axes, column in zip(row[1:], ("accuracy", "mean_entropy_bits"), strict=True):
                points_and_means(axes, places + 0.4 * (turn - (len(tasks) - 1) / 2), own[column].to_numpy(), color, 0.4)
        for axes, levels, name in zip(
            row, (tasks, schedules, schedules), ("Task", "Schedule", "Schedule"), strict=True
        ):
            axes.set_xticks(range(len(levels)), levels)
            axes.set(xlabel=name, xlim=(-0.55, len(levels) - 0.45), ylabel="Accuracy (share correct)")
            axes.set_ylim(min(0.4, runs["accuracy"].min() - 0.03), 1.02)
        row[2].set(ylabel="Mean entropy (bits)", ylim=(-0.05, 1.68))
        row[0].set_title(group, loc="left")
    _legend(figure, {task: _TASK_COLORS[task] for task in results.counted["task"].cat.categories}, results.counted)
    return figure


@styled
def learning_curves(results: wpt.WptResults) -> Figure:
    """Accuracy over trials under each schedule: the mean over runs, and its standard error."""
    figure, curves = Figure(), results.table(wpt.learning_curves)
    for axes, runs in _by_group_and_task(figure, results, 2.3):
        for schedule, own in of_runs(curves, runs, "schedule").groupby("schedule", observed=True):
            curve, color = own.groupby("trial")["accuracy"].agg(["mean", "sem"]), _SCHEDULE_COLORS[schedule]
            axes.plot(curve["mean"], "o-", color=color, markersize=3)
            axes.fill_between(
                curve.index, curve["mean"] - curve["sem"], curve["mean"] + curve["sem"], color=color, alpha=0.2, lw=0
            )
        for column, (_, dashes) in _BENCHMARKS.items():
            axes.axhline(runs[column].mean(), color="0.3", linestyle=dashes, lw=0.9)
        axes.set(
            xlabel="Trial", ylabel="Accuracy (share correct)", xlim=(0, curves["trial"].max() + curves["trial"].min())
        )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(min(0.4, axes.get_ylim()[0]), 1.03)
    schedules = results.counted["schedule"].cat.categories
    _legend(figure, {name: _SCHEDULE_COLORS[name] for name in schedules if len(schedules) > 1}, results.counted)
    return figure


@styled
def favoured_models(results: wpt.WptResults) -> Figure:
    """How many runs each model wins: under each schedule or, in a simulation with several, for each agent."""
    figure, names = Figure(), [*next(iter(results.fits.values())).runs, "guessing"]
    for axes, runs in _by_group_and_task(figure, results, 1.7, sharey=False):
        by = "agent" if runs["agent"].nunique() > 1 else "schedule"
        counts = pd.crosstab(runs[by], runs["best_model"]).reindex(columns=names, fill_value=0)
        for model in names:
            left = counts.cumsum(axis=1)[model] - counts[model]
            bars = axes.barh(
                range(len(counts)), counts[model], 0.7, left, color=MODEL_COLORS[model], edgecolor="white", label=model
            )
            labels = [str(count or "") for count in counts[model]]
            axes.bar_label(bars, labels, label_type="center", color="black" if model == "guessing" else "white")
        axes.set_yticks(range(len(counts)), counts.index)
        axes.set(xlabel="Runs", ylabel=by.capitalize(), ylim=(len(counts) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=5)
    return figure


def of_runs(table: pd.DataFrame, runs: pd.DataFrame, *columns: str) -> pd.DataFrame:
    """The rows of `table` that belong to `runs`, with some of their columns."""
    return table.merge(runs[[*WPT_RUN, *columns]].astype({"task": object}))


def _by_group_and_task(
    figure: Figure, results: wpt.WptResults, height_in: float, sharey: bool = True
) -> Iterator[tuple[Axes, pd.DataFrame]]:
    groups, tasks = list(results.counted["group"].unique()), list(results.counted["task"].cat.categories)
    figure.set_size_inches(WIDTH_IN, 0.5 + height_in * len(groups))
    panels = figure.subplots(len(groups), len(tasks), sharey=sharey, squeeze=False)
    for axes in panels.flat:
        axes.set_visible(False)
    for (group, task), runs in results.counted.groupby(["group", "task"], observed=True):
        axes = panels[groups.index(group), tasks.index(task)]
        axes.set_visible(True)
        axes.set_title(f"{group}: {task} task", loc="left")
        yield axes, runs


def _legend(figure: Figure, palette: dict[str, str], runs: pd.DataFrame) -> None:
    handles = [Line2D([], [], color=color, marker="o", markersize=4, label=name) for name, color in palette.items()]
    for column, (label, dashes) in _BENCHMARKS.items():
        if runs[column].notna().any():
            handles.append(Line2D([], [], color="0.3", linestyle=dashes, lw=0.9, label=label))
    if handles:
        figure.legend(handles=handles, loc="outside upper center", ncols=5)
