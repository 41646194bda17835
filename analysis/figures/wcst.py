"""Figures of the card-sorting task."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import WIDTH_IN, colors, points_and_mean, styled, two_lines
from ruleshift.analysis.wcst import WcstResults

STATE_COLORS = {"persist": "#D55E00", "preferred": "#F0C050", "random": "#F4F4F4", "avoid": "#B7D7EC"}
RASTER_TRIALS = 300
RASTER_PANELS = 6


@styled
def trials_to_criterion(results: WcstResults) -> Figure:
    """Each participant's mean, and the spread of blocks in each group."""
    people = results.participants[results.participants["blocks"] > 0]
    figure = Figure((WIDTH_IN, 2.9))
    means, spread = figure.subplots(1, 2)
    palette = colors(people["group"])
    for x, (group, color) in enumerate(palette.items()):
        members = people[people["group"] == group]
        points_and_mean(means, x, members["mean_trials_to_criterion"], color)
        blocks = results.blocks[results.blocks["participant"].isin(members["participant"])]
        spread.ecdf(blocks["trials_to_criterion"].to_numpy(float), color=color, label=group, compress=True)
    means.set_xticks(range(len(palette)), map(two_lines, palette), rotation=0 if len(palette) <= 3 else 90, fontsize=8)
    means.set(xlim=(-0.6, len(palette) - 0.4), ylabel="Mean trials to criterion")
    means.set_ylim(0, 1.1 * means.get_ylim()[1])
    spread.set(xlabel="Trials to criterion", ylabel="Cumulative share of blocks", ylim=(0, 1.02))
    spread.set_xlim(left=0)
    spread.legend(loc="lower right", fontsize=8)
    return figure


@styled
def state_raster(results: WcstResults, participants: list[str] | None = None) -> Figure:
    """The start of each participant's longest session. By default, a few participants from each group."""
    if participants is None:
        people = results.participants[[len(results.paths[name]) > 0 for name in results.participants["participant"]]]
        turn = people.sort_values("states_named", ascending=False, kind="stable").groupby("group").cumcount()
        participants = list(people.loc[sorted(turn.sort_values(kind="stable").index[:RASTER_PANELS]), "participant"])
    figure = Figure((WIDTH_IN, 0.6 + 1.65 * len(participants)))
    legend: dict[str, str] = {}
    for name, axes in zip(participants, figure.subplots(len(participants), squeeze=False)[:, 0], strict=True):
        model, path = results.models[name], results.paths[name].loc[name]
        session = path.groupby("session", sort=False).size().idxmax()
        grays = [str(level) for level in np.linspace(0.35, 0.97, model.states)]
        shades = [STATE_COLORS[state] for state in model.names] if model.names else grays
        legend |= dict(zip(model.labels, shades, strict=True))
        trials = results.trials[(results.trials["participant"] == name) & (results.trials["session"] == session)]
        _raster(axes, path.loc[session].head(RASTER_TRIALS), trials.set_index("trial")["rule"], shades)
        axes.set_title(f"{name}, session {session}" + ("" if model.names else " (states not named)"), loc="left")
    axes.set_xlabel("Trial")
    handles = [
        Patch(facecolor=shade, edgecolor="0.7", lw=0.5, label=label.replace("_", " "))
        for label, shade in legend.items()
    ]
    handles.append(Patch(fill=False, edgecolor="black", lw=0.8, label="rule"))
    figure.legend(handles=handles, loc="outside upper center", ncols=5, fontsize=8)
    return figure


def _raster(axes: Axes, path: pd.DataFrame, rules: pd.Series, shades: list[str]) -> None:
    extent = (path.index[0] - 0.5, path.index[-1] + 0.5, path.shape[1] - 0.5, -0.5)
    axes.imshow(
        path.T,
        ListedColormap(shades),
        vmin=-0.5,
        vmax=len(shades) - 0.5,
        extent=extent,
        aspect="auto",
        interpolation="none",
    )
    rules = rules.loc[path.index]
    outlines = [
        Rectangle((run.index[0] - 0.5, path.columns.get_loc(run.iloc[0]) - 0.5), len(run), 1)
        for _, run in rules.groupby((rules != rules.shift()).cumsum())
        if run.iloc[0] in path.columns
    ]
    axes.add_collection(PatchCollection(outlines, facecolor="none", edgecolor="black", linewidth=0.7), autolim=False)
    axes.set_yticks(range(path.shape[1]), path.columns, fontsize=6.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0)
    axes.set_ylabel("Feature")
