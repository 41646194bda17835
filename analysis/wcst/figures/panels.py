"""Drawing the catalog's plates: points for participants, and curves for groups."""

import string
import textwrap
from collections.abc import Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import WIDTH_IN, colors, points_and_means, styled
from ruleshift.analysis.wcst import WcstResults, within_group_tests, wsls_recovery
from ruleshift.analysis.wcst.categories import in_words
from ruleshift.analysis.wcst.comparisons import against_chance
from ruleshift.analysis.wcst.figures.catalog import PLATES, Panel

_FEW = 12  # participants whose own curves are drawn


@styled
def plate(results: WcstResults, name: str) -> Figure | None:
    """The figure of `catalog.PLATES[name]`, without the panels that have no data; None if none has any."""
    panels = [(panel, rows) for panel in PLATES[name].panels if len(rows := panel.rows(results))]
    if not panels:
        return None
    columns, palette = min(PLATES[name].columns, max(len(panels), 2)), colors(results.groups)
    lines = -(-len(panels) // columns)
    figure = Figure((WIDTH_IN, 0.35 + lines * (1.55 if columns == 1 else 2.05)))
    for place, (panel, rows) in enumerate(panels):
        axes = figure.add_subplot(lines, columns, place + 1)
        draw = points if panel.kind in ("compared", "points") else curves
        draw(axes, panel, rows, palette)
        axes.set_title(f"{string.ascii_lowercase[place]}  {panel.title}", loc="left")
        _add_yardsticks(axes, panel, rows, results)
    present = set().union(*(rows["group"] for _, rows in panels))
    handles = [
        Line2D([], [], color=color, marker="o", markersize=4, label=group)
        for group, color in palette.items()
        if group in present
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


def points(axes: Axes, panel: Panel, rows: pd.DataFrame, palette: Mapping[str, str]) -> None:
    """Groups side by side, at each level of the panel's `by`."""
    keys = list(map(tuple, rows[list(panel.by)].to_numpy()))
    levels = {level: place for place, level in enumerate(dict.fromkeys(keys))}
    places = np.array([levels[key] for key in keys])
    groups = [group for group in palette if (rows["group"] == group).any()]
    width = 0.84 / len(groups)
    for turn, group in enumerate(groups):
        own = (rows["group"] == group).to_numpy()
        shift = (turn - (len(groups) - 1) / 2) * width
        points_and_means(
            axes, places[own] + shift, rows[panel.column].to_numpy(float)[own], palette[group], min(width, 0.5)
        )
    axes.set_xlim(-0.55, len(levels) - 0.45)
    if panel.by:
        _label_levels(axes, list(levels), panel.by[-1])
    elif len(groups) <= 2 and max(map(len, groups)) <= 12:
        axes.set_xticks((np.arange(len(groups)) - (len(groups) - 1) / 2) * width, groups)
    else:
        axes.set(xticks=[], xlabel="Group")
    _label_values(axes, panel, rows[panel.column])


def curves(axes: Axes, panel: Panel, rows: pd.DataFrame, palette: Mapping[str, str]) -> None:
    """Each group's mean with its standard error, over faint lines for its participants if they are few."""
    wide = rows.pivot(index=panel.by[0], columns=["group", "participant"], values=panel.column)
    if panel.kind == "cumulative":
        wide = wide.fillna(0).cumsum()
        wide = wide.loc[: max((wide.T.groupby("group").mean().min() >= 0.98).idxmax(), wide.index[0] + 2)]
    for group in wide.columns.unique("group"):
        own, color = wide[group], palette[group]
        mean, error = own.mean(axis=1), own.sem(axis=1)
        if 1 < own.shape[1] <= _FEW:
            lines = [np.column_stack([own.index, own[name]]) for name in own]
            axes.add_collection(LineCollection(lines, colors=color, linewidths=0.5, alpha=0.3))
        axes.fill_between(own.index, mean - error, mean + error, color=color, alpha=0.22, lw=0)
        axes.plot(mean, color=color, lw=1.4, marker="o" if len(mean) <= 15 else "", markersize=2.5)
    axes.set_xlabel(panel.across)
    axes.xaxis.set_major_locator(
        MaxNLocator(5 if wide.index.max() > 1 else 2, integer=wide.index.max() > 1, steps=[1, 2, 2.5, 5, 10])
    )
    _label_values(axes, panel, wide.stack(list(range(wide.columns.nlevels)), future_stack=True))


def _label_values(axes: Axes, panel: Panel, values: pd.Series) -> None:
    low, high = min(values.min(), 0), max(values.max(), 0)
    high = 1 if panel.unit in ("Probability", "Cumulative share", "Share of blocks") and low == 0 else high
    margin = 0.06 * (high - low or 1)
    axes.set(ylim=(low - margin, (high if high > low else 1) + margin), ylabel=panel.unit)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))


def _label_levels(axes: Axes, levels: list[tuple[object, ...]], name: str) -> None:
    labels = [textwrap.fill(in_words(level[-1]), 13, break_on_hyphens=False) for level in levels]
    slant: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if name == "state" else {}
    axes.set_xticks(range(len(levels)), labels, **slant)
    if len(levels[0]) == 1:
        axes.set_xlabel("" if name in ("category", "state") else name.capitalize())
        return
    start = 0
    for outer, run in groupby(level[0] for level in levels):
        count = len(list(run))
        axes.annotate(
            in_words(outer),
            (start + (count - 1) / 2, 0),
            (0, -17),
            axes.get_xaxis_transform(),
            "offset points",
            ha="center",
            va="top",
        )
        if start:
            axes.axvline(start - 0.5, color="0.85", lw=0.6)
        start += count


def _add_yardsticks(axes: Axes, panel: Panel, rows: pd.DataFrame, results: WcstResults) -> None:
    level, label = panel.level, ""
    if panel.column == "under_human_criterion":
        level, label = results.table(wsls_recovery)["trials_to_criterion"].iloc[0], "WSLS agent"
        axes.set_ylim(top=max(axes.get_ylim()[1], 1.2 * level))
    if "chance" in rows:
        level, label = rows["chance"].mean(), "chance"
        tests = results.table(within_group_tests)
        passed = tests[tests["p_fdr"] < 0.05]
        for turn, (group, color) in enumerate(colors(results.groups).items()):
            names = set(passed.loc[passed["group"] == group, "measure"])
            marks = [x for x in rows["percentile"].unique() if against_chance(rows["given"].iloc[0], x) in names]
            axes.plot(marks, [1.05 + 0.04 * turn] * len(marks), "*", color=color, markersize=3.5)
            axes.set_ylim(top=1.09 + 0.04 * turn)
    if level is not None:
        axes.axhline(level, color="0.45", lw=0.7, linestyle="--", zorder=0)
        axes.annotate(
            label, (0, level), (3, -2), axes.get_yaxis_transform(), "offset points", va="top", color="0.35", fontsize=7
        )
