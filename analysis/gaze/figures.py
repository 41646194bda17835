"""The figures of gaze quality and of looking times."""

import string
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, points_and_means, styled
from ruleshift.analysis.gaze.tables import ABORTS
from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES


@styled
def quality(table: pd.DataFrame) -> Figure:
    """Draw the table of `gaze_quality`, with a point for each session."""
    errors = table[["validation_error_deg", "fixation_error_deg", "precision_deg"]]
    aborts = table[list(ABORTS)]
    attempts = table["trials"] + aborts.sum(axis=1)

    figure = Figure((WIDTH_IN, 2.3))
    left, middle, right = figure.subplots(1, 3, width_ratios=[3, 1.2, 4])
    _draw_columns(left, errors, "a  Accuracy", "Degrees")
    _draw_columns(middle, table[["gaze_lost"]], "b  Data loss", "Share of a trial")
    _draw_columns(right, aborts.div(attempts, axis=0), "c  Aborted attempts", "Share of attempts")
    return figure


@styled
def looking(table: pd.DataFrame) -> Figure:
    """Draw the table of `looking_times`: a row for each task, and a panel for each way of telling options apart."""
    tasks = table.groupby("task")
    figure = Figure((WIDTH_IN, 2.2 * len(tasks)))
    grid = figure.add_gridspec(len(tasks), max(2, tasks["by"].nunique().max()))
    letters = iter(string.ascii_lowercase)
    for row, (task, task_looks) in enumerate(tasks):
        for column, (by, looks) in enumerate(task_looks.groupby("by")):
            axes = figure.add_subplot(grid[row, column])
            _draw_points(axes, looks["option"], looks["look_s"], "Seconds a trial")
            axes.set_title(f"{next(letters)}  {TASK_ANALYSES[task].options_are_called}, by {by}", loc="left")
    return figure


def _draw_columns(axes: Axes, table: pd.DataFrame, title: str, unit: str) -> None:
    long = table.melt()
    labels = long["variable"].str.removesuffix("_deg").str.replace("_", " ")
    _draw_points(axes, labels, long["value"], unit)
    axes.set_title(title, loc="left")


def _draw_points(axes: Axes, labels: pd.Series, values: pd.Series, unit: str) -> None:
    places, names = pd.factorize(labels)
    points_and_means(axes, places, values.to_numpy(float), PALETTE[0], 0.5)
    axes.set_xticks(range(len(names)), [textwrap.fill(name, 10) for name in names])
    top = np.fmax(values.max(), 0.01)  # the axis keeps a height even if every value is 0 or missing
    axes.set(ylabel=unit, xlim=(-0.55, len(names) - 0.45), ylim=(-0.06 * top, 1.1 * top))
