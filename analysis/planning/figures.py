"""Recovery and power."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import PALETTE, WIDTH_IN, against_diagonal, colors, styled

_UNITS = {"groups": "in each group", "schedule": "in each schedule", "task": "in all"}


@styled
def recovered(parameters: pd.DataFrame, summary: pd.DataFrame) -> Figure:
    """A panel a parameter, with a row for each model that has several."""
    palette, sizes = colors(summary["model"]), summary.groupby("model", sort=False).size()
    columns = len(summary) if sizes.max() == 1 else min(sizes.max(), 4)
    places = range(len(summary))
    if sizes.max() > 1:
        starts = (-(-sizes // columns) * columns).cumsum().shift(fill_value=0)
        places = summary["model"].map(starts) + summary.groupby("model").cumcount()
    rows = max(places) // columns + 1
    figure = Figure((WIDTH_IN, rows * (0.2 + WIDTH_IN / columns)))
    for place, row in zip(places, summary.itertuples(), strict=True):
        own = parameters[(parameters["model"] == row.model) & (parameters["parameter"] == row.parameter)]
        axes = figure.add_subplot(rows, columns, place + 1)
        axes.plot(own["true"], own["recovered"], "o", color=palette[row.model], markersize=3, alpha=0.65, mew=0)
        if own["true"].max() > 20 * own["true"].min() > 0 and sizes.max() == 1:
            axes.set(xscale="log", yscale="log")
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter("")
        against_diagonal(axes)
        axes.set(xlabel="True", ylabel="Recovered")
        axes.set_title(f"{row.model}, ρ = {row.correlation:.2f}\n{row.parameter.replace('_', ' ')}", loc="left")
    return figure


@styled
def confusion(table: pd.DataFrame) -> Figure:
    names = list(table["true"].unique())
    shares = table["share"].to_numpy().reshape(len(names), -1)
    figure = Figure((1.4 + 0.65 * len(names), 0.8 + 0.65 * len(names)))
    axes = figure.add_subplot()
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        axes.text(column, row, f"{share:.2f}", ha="center", va="center", color="white" if share > 0.55 else "black")
    axes.set_xticks(range(len(names)), names)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Model found", ylabel="True model", title="Share of the simulated runs")
    return figure


@styled
def power_curve(table: pd.DataFrame) -> Figure:
    figure, first = Figure((0.7 * WIDTH_IN, 3.2)), table.iloc[0]
    axes = figure.add_subplot()
    for turn, (trials, own) in enumerate(table.groupby("trials")):
        color = PALETTE[turn % len(PALETTE)]
        axes.errorbar(
            own["participants"],
            own["power"],
            abs(own[["low", "high"]].T - own["power"]),
            color=color,
            marker="o",
            markersize=3.5,
            capsize=2,
            lw=1.2,
            label=f"{trials} trials",
        )
    for level in (first["alpha"], 0.8):
        axes.axhline(level, color="0.45", lw=0.7, linestyle="--", zorder=0)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.set(
        xlabel=f"Participants {_UNITS[first['contrast']]}",
        ylabel=f"Power at α = {first['alpha']:g}",
        ylim=(-0.02, 1.02),
    )
    axes.set_title(
        f"{first['measure'].replace('_', ' ').capitalize()} by {first['contrast']}, with 95% intervals over "
        f"{first['studies']} studies",
        loc="left",
    )
    axes.legend()
    return figure
