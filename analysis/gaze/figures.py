"""Gaze quality and looking times."""

import string
import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, points_and_means, styled
from ruleshift.analysis.gaze.tables import ABORTS


@styled
def quality(table: pd.DataFrame) -> Figure:
    attempts = table["trials"] + table[list(ABORTS)].sum(axis=1)
    panels = {
        ("Accuracy", "Degrees"): table[["validation_error_deg", "fixation_error_deg", "precision_deg"]],
        ("Data loss", "Share of a trial"): table[["gaze_lost"]],
        ("Aborted attempts", "Share of attempts"): table[list(ABORTS)].div(attempts, axis=0),
    }
    figure = Figure((WIDTH_IN, 2.3))
    for place, (axes, ((title, unit), values)) in enumerate(
        zip(figure.subplots(1, 3, width_ratios=[3, 1.2, 4]), panels.items(), strict=True)
    ):
        long = values.melt()
        _points(axes, long["variable"].str.removesuffix("_deg").str.replace("_", " "), long["value"], unit)
        axes.set_title(f"{string.ascii_lowercase[place]}  {title}", loc="left")
    return figure


@styled
def looking(table: pd.DataFrame) -> Figure:
    figure = Figure((WIDTH_IN, 2.2 * table["task"].nunique()))
    panels = figure.subplots(table["task"].nunique(), 2, squeeze=False).flat
    for place, (axes, ((task, by), own)) in enumerate(zip(panels, table.groupby(["task", "by"]), strict=True)):
        _points(axes, own["option"], own["look_s"], "Seconds a trial")
        axes.set_title(
            f"{string.ascii_lowercase[place]}  {'Cards' if task == 'wcst' else 'Answers'}, by {by}", loc="left"
        )
    return figure


def _points(axes: Axes, levels: pd.Series, values: pd.Series, unit: str) -> None:
    places, names = pd.factorize(levels)
    points_and_means(axes, places, values.to_numpy(float), PALETTE[0], 0.5)
    axes.set_xticks(range(len(names)), [textwrap.fill(name, 10) for name in names])
    top = np.fmax(values.max(), 0.01)
    axes.set(ylabel=unit, xlim=(-0.55, len(names) - 0.45), ylim=(-0.06 * top, 1.1 * top))
