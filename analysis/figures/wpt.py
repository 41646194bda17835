"""Figures of the weather task."""

from itertools import product
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, colors, styled, two_lines
from ruleshift.analysis.wpt import WptResults
from ruleshift.experiments.wpt.rules import STRATEGIES
from ruleshift.participants.table import WPT_RUN

MODEL_COLORS = {**dict(zip(STRATEGIES, PALETTE, strict=False)), "guessing": "#BBBBBB"}
_BENCHMARKS: dict[str, Any] = {"ceiling": ("ceiling", "--"), "best_constant": ("best constant answer", ":")}


def tasks_in(runs: pd.DataFrame) -> list[str]:
    return [task for task in ("simple", "complex") if (runs["task"] == task).any()]


@styled
def learning_curves(results: WptResults) -> Figure:
    """Accuracy over trials in each task: each group's mean and its standard error."""
    runs, tasks = results.runs, tasks_in(results.runs)
    curves = results.curves.merge(runs[[*WPT_RUN, "group"]])
    figure, palette = Figure((WIDTH_IN, 3.2)), colors(runs["group"])
    panels = dict(zip(tasks, figure.subplots(1, len(tasks), sharey=True, squeeze=False)[0], strict=True))
    for (task, axes), (group, color) in product(panels.items(), palette.items()):
        curve = (
            curves[(curves["task"] == task) & (curves["group"] == group)]
            .groupby("trial")["accuracy"]
            .agg(["mean", "sem"])
        )
        axes.plot(curve["mean"], "o-", color=color, markersize=3, clip_on=False)
        axes.fill_between(
            curve.index, curve["mean"] - curve["sem"], curve["mean"] + curve["sem"], color=color, alpha=0.2, lw=0
        )
        for column, (_, dashes) in _BENCHMARKS.items():
            if pd.notna(level := runs.loc[(runs["task"] == task) & (runs["group"] == group), column].mean()):
                axes.axhline(level, color=color, linestyle=dashes, lw=0.9)
        axes.set(
            title=f"{task.capitalize()} task", xlabel="Trial", xlim=(0, curves["trial"].max() + curves["trial"].min())
        )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.set_ylim(min(0.4, axes.get_ylim()[0]), 1.01)
    panels[tasks[0]].set_ylabel("Accuracy (share correct)")
    handles = [Line2D([], [], color=color, marker="o", markersize=3, label=group) for group, color in palette.items()]
    handles += [
        Line2D([], [], color="0.3", linestyle=dashes, lw=0.9, label=label)
        for column, (label, dashes) in _BENCHMARKS.items()
        if runs[column].notna().any()
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


@styled
def favoured_models(results: WptResults) -> Figure:
    """How many runs each model won, in each task and group."""
    runs, tasks = results.runs, tasks_in(results.runs)
    groups = list(runs["group"].unique())
    figure = Figure((WIDTH_IN, 1.25 + 0.42 * len(groups)))
    for task, axes in zip(
        tasks, figure.subplots(1, len(tasks), sharex=True, sharey=True, squeeze=False)[0], strict=True
    ):
        own = runs[runs["task"] == task]
        counts = pd.crosstab(own["group"], own["best_model"]).reindex(
            index=groups, columns=list(MODEL_COLORS), fill_value=0
        )
        for model, color in MODEL_COLORS.items():
            left = counts.cumsum(axis=1)[model] - counts[model]
            bars = axes.barh(range(len(groups)), counts[model], 0.7, left, color=color, edgecolor="white", label=model)
            labels = [str(count or "") for count in counts[model]]
            axes.bar_label(bars, labels, label_type="center", color="black" if model == "guessing" else "white")
        axes.set(title=f"{task.capitalize()} task", xlabel="Runs", ylim=(len(groups) - 0.5, -0.5))
        axes.set_yticks(range(len(groups)), map(two_lines, groups))
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=4)
    return figure
