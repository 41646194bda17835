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
from ruleshift.analysis.iohmm.model import Model
from ruleshift.analysis.wcst.decoded import Decoded
from ruleshift.analysis.wcst.figures.catalog import PLATES
from ruleshift.analysis.wcst.figures.panels import points
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.analysis.wcst.wsls import wsls_agent
from ruleshift.core.arrays import Ints

STATE_COLORS = {"persist": "#D55E00", "preferred": "#F0C050", "random": "#F4F4F4", "avoid": "#B7D7EC"}
TRIALS = 300  # of a participant's session
PANELS = 4  # participants, unless they are named
_TRIALS_OF_AGENT = 150


@styled
def state_raster(results: WcstResults, participants: Sequence[str] | None = None) -> Figure | None:
    """Draw the start of each participant's longest session. By default, a few participants are drawn."""
    if participants is None:
        participants = _examples(results)
    if not participants:
        return None
    figure = Figure((WIDTH_IN, 0.6 + 1.6 * len(participants)))
    panels = figure.subplots(len(participants), squeeze=False)[:, 0]
    legend = {}
    for participant, axes in zip(participants, panels, strict=True):
        decoded = results.decoded[participant]
        _raster(axes, decoded, TRIALS)
        legend.update(_legend_entries(decoded.model))
    panels[-1].set_xlabel("Trial")
    figure.legend(handles=list(legend.values()), loc="outside upper center", ncols=5)
    return figure


@styled
def wsls_recovery(results: WcstResults) -> Figure:
    """Draw the states that the model finds in the agent, and the feature that it really held (Supp. Fig. 3b and c)."""
    agent = wsls_agent(results.seed)
    figure = Figure((WIDTH_IN, 3.9))
    grid = figure.add_gridspec(2, 2)
    for column, panel in enumerate(PLATES["choice_by_state"].panels[:2]):
        rows = panel.rows(agent)
        if len(rows):
            axes = figure.add_subplot(grid[0, column])
            points(axes, panel, rows, {agent.groups[0]: "black"})
            axes.set_title(panel.title, loc="left")

    (decoded,) = agent.decoded.values()
    axes = figure.add_subplot(grid[1, :])
    _raster(axes, decoded, _TRIALS_OF_AGENT)
    trials = decoded.data.trials.head(_TRIALS_OF_AGENT)
    held_features = pd.Index(decoded.data.features).get_indexer(trials["held"])
    axes.plot(trials["trial"], held_features, ".", color="black", markersize=2)
    axes.set_xlabel("Trial")

    held = Line2D([], [], color="black", marker=".", linestyle="", label="held")
    figure.legend(handles=[*_legend_entries(decoded.model).values(), held], loc="outside lower center", ncols=6)
    return figure


def _examples(results: WcstResults) -> list[str]:
    """Take participants from each group in turn, and within a group first those whose states have names."""
    has_modelled_trials = [len(decoded.block) > 0 for decoded in results.decoded.values()]
    people = results.participants[has_modelled_trials]
    named_first = people.sort_values("states_named", ascending=False, kind="stable")
    place_in_group = named_first.groupby("group").cumcount()
    chosen = place_in_group.sort_values(kind="stable").index[:PANELS]
    return list(people.loc[sorted(chosen), "participant"])


def _raster(axes: Axes, decoded: Decoded, most_trials: int) -> None:
    trials = decoded.data.trials
    features = decoded.data.features
    longest_session = trials["session"].value_counts(sort=False).idxmax()
    shown = np.flatnonzero(trials["session"] == longest_session)[:most_trials]
    left_edge = trials["trial"].iloc[shown[0]] - 0.5

    shades = _state_colors(decoded.model)
    axes.imshow(
        decoded.path[shown].T,
        ListedColormap(shades),
        vmin=-0.5,
        vmax=len(shades) - 0.5,
        extent=(left_edge, left_edge + len(shown), len(features) - 0.5, -0.5),
        aspect="auto",
        interpolation="none",
    )
    _outline_rules(axes, decoded, shown, left_edge)

    axes.set_yticks(range(len(features)), features, fontsize=6.5)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, steps=[1, 2, 5, 10]))
    axes.tick_params(axis="y", length=0)
    axes.set_ylabel("Feature")
    title = f"{decoded.data.participant}, session {longest_session}"
    if not decoded.model.names:
        title += " (states not named)"
    axes.set_title(title, loc="left")


def _outline_rules(axes: Axes, decoded: Decoded, shown: Ints, left_edge: float) -> None:
    """Draw a box around the rule's feature, over the shown trials of each block."""
    _, starts, lengths = np.unique(decoded.block[shown], return_index=True, return_counts=True)
    boxes = []
    for start, length in zip(starts, lengths, strict=True):
        for feature in np.flatnonzero(decoded.is_rule[shown[start]]):
            boxes.append(Rectangle((left_edge + start, feature - 0.5), length, 1))
    axes.add_collection(PatchCollection(boxes, facecolor="none", edgecolor="black", linewidth=0.7), autolim=False)


def _state_colors(model: Model) -> list[str]:
    """States without names are shades of gray."""
    if model.names:
        return [STATE_COLORS[name] for name in model.names]
    return [str(lightness) for lightness in np.linspace(0.35, 0.97, model.states)]


def _legend_entries(model: Model) -> dict[str, Patch]:
    """The keys let several participants' entries be merged without repeats."""
    entries = {"rule": Patch(fill=False, edgecolor="black", lw=0.8, label="rule")}
    for state, color in zip(model.labels, _state_colors(model), strict=True):
        entries[state] = Patch(facecolor=color, edgecolor="0.7", lw=0.5, label=state.replace("_", " "))
    return entries
