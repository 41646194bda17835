"""The raster of states: features by trial, with the rule outlined (Fig. 2d, Supp. Fig. 3c)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import WIDTH_IN, styled
from ruleshift.analysis.wcst import WcstResults, wsls_agent
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.figures.catalog import PLATES
from ruleshift.analysis.wcst.figures.panels import points

STATE_COLORS = {"persist": "#D55E00", "preferred": "#F0C050", "random": "#F4F4F4", "avoid": "#B7D7EC"}
TRIALS = 300
PANELS = 4


@styled
def state_raster(results: WcstResults, participants: Sequence[str] | None = None) -> Figure | None:
    """The start of each participant's longest session. By default, a few participants, from each group in turn."""
    if participants is None:
        people = results.participants[[len(own.block) > 0 for own in results.decoded.values()]]
        turn = people.sort_values("states_named", ascending=False, kind="stable").groupby("group").cumcount()
        participants = list(people.loc[sorted(turn.sort_values(kind="stable").index[:PANELS]), "participant"])
    if not participants:
        return None
    figure, legend = Figure((WIDTH_IN, 0.6 + 1.6 * len(participants))), {}
    for name, axes in zip(participants, figure.subplots(len(participants), squeeze=False)[:, 0], strict=True):
        legend.update(_raster(axes, results.decoded[name], TRIALS))
    axes.set_xlabel("Trial")
    figure.legend(handles=list(legend.values()), loc="outside upper center", ncols=5)
    return figure


@styled
def wsls_recovery(results: WcstResults) -> Figure:
    """The states that the model finds in the agent, beside the feature that it really held (Supp. Fig. 3b and c)."""
    agent, figure = wsls_agent(results.seed), Figure((WIDTH_IN, 3.9))
    grid = figure.add_gridspec(2, 2)
    for column, panel in enumerate(PLATES["choice_by_state"].panels[:2]):
        if len(rows := panel.rows(agent)):
            points(axes := figure.add_subplot(grid[0, column]), panel, rows, {agent.groups[0]: "black"})
            axes.set_title(panel.title, loc="left")
    (own,) = agent.decoded.values()
    legend = _raster(axes := figure.add_subplot(grid[1, :]), own, TRIALS // 2)
    shown = own.data.trials.head(TRIALS // 2)
    axes.plot(shown["trial"], pd.Index(own.data.features).get_indexer(shown["held"]), ".", color="black", markersize=2)
    axes.set_xlabel("Trial")
    held = Line2D([], [], color="black", marker=".", linestyle="", label="held")
    figure.legend(handles=[*legend.values(), held], loc="outside lower center", ncols=6)
    return figure


def _raster(axes: Axes, own: Decoded, trials: int) -> dict[str, Patch]:
    """Draw, and return what the legend needs."""
    model, session = own.model, own.data.trials["session"].value_counts(sort=False).idxmax()
    rows = np.flatnonzero(own.data.trials["session"] == session)[:trials]
    first, features = own.data.trials["trial"].iloc[rows[0]] - 0.5, own.data.features
    grays = [str(level) for level in np.linspace(0.35, 0.97, model.states)]
    shades = [STATE_COLORS[state] for state in model.names] if model.names else grays
    extent = (first, first + len(rows), len(features) - 0.5, -0.5)
    axes.imshow(
        own.path[rows].T,
        ListedColormap(shades),
        vmin=-0.5,
        vmax=len(shades) - 0.5,
        extent=extent,
        aspect="auto",
        interpolation="none",
    )
    _, starts, lengths = np.unique(own.block[rows], return_index=True, return_counts=True)
    outlines = [
        Rectangle((first + start, feature - 0.5), length, 1)
        for start, length in zip(starts, lengths, strict=True)
        for feature in np.flatnonzero(own.is_rule[rows[start]])
    ]
    axes.add_collection(PatchCollection(outlines, facecolor="none", edgecolor="black", linewidth=0.7), autolim=False)
    axes.set_yticks(range(len(features)), features, fontsize=6.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0)
    axes.set_ylabel("Feature")
    axes.set_title(
        f"{own.data.participant}, session {session}" + ("" if model.names else " (states not named)"), loc="left"
    )
    patches = {
        name: Patch(facecolor=shade, edgecolor="0.7", lw=0.5, label=name.replace("_", " "))
        for name, shade in zip(model.labels, shades, strict=True)
    }
    return {"rule": Patch(fill=False, edgecolor="black", lw=0.8, label="rule"), **patches}
