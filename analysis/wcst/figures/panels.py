"""Drawing the catalog's figures: points for participants, and curves for groups."""

import math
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
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.groups import TICK_STEPS, group_legend, groups_side_by_side, name_groups, value_axis
from ruleshift.analysis.figures.style import WIDTH_IN, colors, styled
from ruleshift.analysis.stats.comparisons import FALSE_DISCOVERY_RATE
from ruleshift.analysis.wcst.categories import in_words
from ruleshift.analysis.wcst.choices import chosen_card
from ruleshift.analysis.wcst.comparisons import within_group_tests
from ruleshift.analysis.wcst.figures import catalog
from ruleshift.analysis.wcst.figures.catalog import PLATES, Curves, Panel, Points
from ruleshift.analysis.wcst.measures.fit import above_chance_id
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.analysis.wcst.wsls import wsls_recovery

_MOST_SINGLE_CURVES = 12  # In a larger group, the participants' own curves are not drawn.
_MOST_MARKED_POINTS = 15
_SHOWN_SHARE = 0.98  # A cumulative curve is cut off where every group has reached this.
_FROM_0_TO_1 = (catalog.PROBABILITY, catalog.CUMULATIVE_SHARE, catalog.SHARE_OF_BLOCKS)


@styled
def plate(results: WcstResults, name: str) -> Figure | None:
    """The figure of `catalog.PLATES[name]`, without the panels that have no data; None if none has any."""
    layout = PLATES[name]
    candidates = [(panel, panel.rows(results)) for panel in layout.panels]
    panels = [(panel, rows) for panel, rows in candidates if len(rows)]
    if not panels:
        return None

    columns = min(layout.columns, max(len(panels), 2))
    lines = math.ceil(len(panels) / columns)
    line_height_in = 1.55 if columns == 1 else 2.05
    figure = Figure((WIDTH_IN, 0.35 + lines * line_height_in))
    palette = colors(results.groups)
    groups_drawn: set[str] = set()
    for place, (panel, rows) in enumerate(panels):
        axes = figure.add_subplot(lines, columns, place + 1)
        if isinstance(panel, Points):
            points(axes, panel, rows, palette)
        else:
            curves(axes, panel, rows, palette)
        axes.set_title(f"{string.ascii_lowercase[place]}  {panel.title}", loc="left")
        _add_references(axes, panel, rows, results)
        groups_drawn.update(rows["group"])
    group_legend(figure, {group: color for group, color in palette.items() if group in groups_drawn})
    return figure


def points(axes: Axes, panel: Any, rows: pd.DataFrame, palette: Mapping[str, str]) -> None:
    """Draw a `Points` panel: the groups side by side, at each level of its `by`."""
    level_of_row = [tuple(level) for level in rows[list(panel.by)].to_numpy()]
    levels = list(dict.fromkeys(level_of_row))
    places = np.array([levels.index(level) for level in level_of_row])
    shifts = groups_side_by_side(axes, rows, places, palette)
    if panel.by:
        _label_levels(axes, levels, panel.by[-1])
    else:
        name_groups(axes, shifts)
    value_axis(axes, rows["value"], panel.y_label, up_to_one=panel.y_label in _FROM_0_TO_1)


def curves(axes: Axes, panel: Curves, rows: pd.DataFrame, palette: Mapping[str, str]) -> None:
    """Draw each group's mean with its standard error, over faint lines for its participants if they are few."""
    wide = rows.pivot(index=panel.x, columns=["group", "participant"], values=panel.y)
    if panel.cumulative:
        wide = _accumulated(wide)
    for group in wide.columns.unique("group"):
        _draw_group_curve(axes, wide[group], palette[group])

    axes.set_xlabel(panel.x_label)
    has_whole_numbers = wide.index.max() > 1
    axes.xaxis.set_major_locator(
        MaxNLocator(5 if has_whole_numbers else 2, integer=has_whole_numbers, steps=TICK_STEPS)
    )
    values = pd.Series(wide.to_numpy(float).ravel())
    value_axis(axes, values, panel.y_label, up_to_one=panel.y_label in _FROM_0_TO_1)


def _accumulated(shares: pd.DataFrame) -> pd.DataFrame:
    """The cumulative shares, without the long tail in which they hardly rise."""
    cumulative = shares.fillna(0).cumsum()
    lowest_group_mean = cumulative.T.groupby("group").mean().min()
    end = (lowest_group_mean >= _SHOWN_SHARE).idxmax()
    return cumulative.loc[: max(end, cumulative.index[0] + 2)]


def _draw_group_curve(axes: Axes, by_participant: pd.DataFrame, color: str) -> None:
    x = by_participant.index
    if 1 < len(by_participant.columns) <= _MOST_SINGLE_CURVES:
        lines = [np.column_stack([x, by_participant[name]]) for name in by_participant]
        axes.add_collection(LineCollection(lines, colors=color, linewidths=0.5, alpha=0.3))
    mean = by_participant.mean(axis=1)
    error = by_participant.sem(axis=1)
    axes.fill_between(x, mean - error, mean + error, color=color, alpha=0.22, lw=0)
    axes.plot(mean, color=color, lw=1.4, marker="o" if len(mean) <= _MOST_MARKED_POINTS else "", markersize=2.5)


def _label_levels(axes: Axes, levels: list[tuple[object, ...]], inner_column: str) -> None:
    labels = [textwrap.fill(in_words(level[-1]), 13, break_on_hyphens=False) for level in levels]
    if inner_column == "state":
        axes.set_xticks(range(len(levels)), labels, rotation=35, ha="right", rotation_mode="anchor")
    else:
        axes.set_xticks(range(len(levels)), labels)
    if len(levels[0]) > 1:
        _label_outer_levels(axes, [level[0] for level in levels])
    elif inner_column not in ("category", "state"):
        axes.set_xlabel(inner_column.capitalize())


def _label_outer_levels(axes: Axes, outer_levels: list[object]) -> None:
    """Write each outer level once, under the middle of its places, and draw a line between two of them."""
    start = 0
    for level, run in groupby(outer_levels):
        places = len(list(run))
        axes.annotate(
            in_words(level),
            xy=(start + (places - 1) / 2, 0),
            xycoords=axes.get_xaxis_transform(),
            xytext=(0, -17),
            textcoords="offset points",
            ha="center",
            va="top",
        )
        if start > 0:
            axes.axvline(start - 0.5, color="0.85", lw=0.6)
        start += places


def _add_references(axes: Axes, panel: Panel, rows: pd.DataFrame, results: WcstResults) -> None:
    """Draw what the panel's values are to be read against, if anything."""
    if isinstance(panel, Curves):
        if panel.analysis is chosen_card:
            _mark_differences_from_chance(axes, panel.where["given"], rows, results)
            _reference_line(axes, rows["chance"].mean(), "chance")
    elif panel.line is not None:
        _reference_line(axes, panel.line, "")
    elif panel.ids == "trials_to_human_criterion" and results.has_models:
        agents_score = results.table(wsls_recovery)["trials_to_criterion"].iloc[0]
        axes.set_ylim(top=max(axes.get_ylim()[1], 1.2 * agents_score))
        _reference_line(axes, agents_score, "WSLS agent")


def _mark_differences_from_chance(axes: Axes, given: str, rows: pd.DataFrame, results: WcstResults) -> None:
    tests = results.table(within_group_tests)
    significant = tests[tests["p_fdr"] < FALSE_DISCOVERY_RATE]
    for turn, (group, color) in enumerate(colors(results.groups).items()):
        ids = set(significant.loc[significant["group"] == group, "measure_id"])
        marked = [percentile for percentile in rows["percentile"].unique() if above_chance_id(given, percentile) in ids]
        height = 1.05 + 0.04 * turn
        axes.plot(marked, np.full(len(marked), height), "*", color=color, markersize=3.5)
        axes.set_ylim(top=height + 0.04)


def _reference_line(axes: Axes, value: float, label: str) -> None:
    axes.axhline(value, color="0.45", lw=0.7, linestyle="--", zorder=0)
    axes.annotate(
        label,
        xy=(0, value),
        xycoords=axes.get_yaxis_transform(),
        xytext=(3, -2),
        textcoords="offset points",
        va="top",
        color="0.35",
        fontsize=7,
    )
