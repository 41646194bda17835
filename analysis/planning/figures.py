"""The figures of recovery and power."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, against_diagonal, colors, styled

_MOST_COLUMNS = 4
_FEWEST_COLUMNS = 3  # so that one or two panels do not fill the page
_WIDE_RANGE = 20  # the ratio of largest to smallest value, above which an axis is logarithmic
_USUAL_POWER = 0.8
_LONG_NAME = 10  # characters; a longer one does not fit under its column


@styled
def recovered(parameters: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """Recovered against true values, with a panel for each row of `summary`."""
    if summary.empty:
        figure = Figure((WIDTH_IN, 1))
        axes = figure.add_subplot()
        axes.set_axis_off()
        axes.text(0.5, 0.5, "These agents have no parameters to recover.", ha="center")
        return figure

    counts = summary.groupby("model", sort=False).size().tolist()
    one_each = max(counts) == 1
    columns = int(np.clip(len(counts) if one_each else max(counts), _FEWEST_COLUMNS, _MOST_COLUMNS))
    places = list(range(len(counts))) if one_each else _each_model_on_a_new_row(counts, columns)
    rows = max(places) // columns + 1

    figure = Figure((WIDTH_IN, rows * (0.2 + WIDTH_IN / columns)))
    palette = colors(summary["model"])
    for place, row in zip(places, summary.itertuples(), strict=True):
        runs = parameters[(parameters["model"] == row.model) & (parameters["parameter"] == row.parameter)]
        axes = figure.add_subplot(rows, columns, place + 1)
        axes.plot(runs["true"], runs["recovered"], "o", color=palette[row.model], markersize=3, alpha=0.65, mew=0)
        if one_each and runs["true"].max() > _WIDE_RANGE * runs["true"].min() > 0:
            _make_logarithmic(axes)
        against_diagonal(axes)
        axes.set(xlabel="True", ylabel="Recovered")
        axes.set_title(_panel_title(row), loc="left")
    return figure


def _each_model_on_a_new_row(counts: list[int], columns: int) -> list[int]:
    """Each panel's place in the grid, from the number of parameters of each model."""
    places: list[int] = []
    start = 0
    for count in counts:
        places += range(start, start + count)
        start += math.ceil(count / columns) * columns
    return places


def _make_logarithmic(axes: Axes) -> None:
    axes.set(xscale="log", yscale="log")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
        axis.set_minor_formatter("")


def _panel_title(row: Any) -> str:
    model = row.model.replace(":", "\n")  # each given parameter gets a line
    correlation = "" if np.isnan(row.correlation) else f", ρ = {row.correlation:.2f}"
    return f"{model}{correlation}\n{row.parameter.replace('_', ' ')}"


@styled
def confusion(shares: pd.DataFrame) -> Figure:
    """`shares` has a row for each true model, and a column for each that can be found."""
    true_names = [name.replace(":", "\n") for name in shares.index]
    figure = Figure((1.4 + 0.65 * len(shares.columns), 0.8 + 0.65 * len(shares)))
    axes = figure.add_subplot()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares.to_numpy()):
        axes.text(column, row, f"{share:.2f}", ha="center", va="center", color="white" if share > 0.55 else "black")
    axes.set_xticks(range(len(shares.columns)), shares.columns)
    if max(map(len, shares.columns)) > _LONG_NAME:
        axes.tick_params(axis="x", labelrotation=30)
    axes.set_yticks(range(len(shares)), true_names)
    axes.set(xlabel="Model found", ylabel="True model", title="Share of the simulated runs")
    return figure


@styled
def power_curve(table: pd.DataFrame, measure_name: str, counted: str) -> Figure:
    """A curve for each number of trials. `counted` says whom the number of participants counts."""
    alpha, contrast, studies = table.iloc[0][["alpha", "contrast", "studies"]]
    figure = Figure((0.7 * WIDTH_IN, 3.2))
    axes = figure.add_subplot()
    for index, (trials, curve) in enumerate(table.groupby("trials")):
        below = abs(curve["power"] - curve["low"])  # at a power of 0 or 1, rounding can make a distance negative
        above = abs(curve["high"] - curve["power"])
        axes.errorbar(
            curve["participants"],
            curve["power"],
            [below, above],
            color=PALETTE[index % len(PALETTE)],
            marker="o",
            markersize=3.5,
            capsize=2,
            lw=1.2,
            label=f"{trials} trials",
        )
    for level in (alpha, _USUAL_POWER):
        axes.axhline(level, color="0.45", lw=0.7, linestyle="--", zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(xlabel=f"Participants {counted}", ylabel=f"Power at α = {alpha:g}", ylim=(-0.02, 1.02))
    axes.set_title(f"{measure_name} by {contrast},\nwith 95% intervals over {studies} studies", loc="left")
    axes.legend()
    return figure
