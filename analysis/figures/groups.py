"""The parts of a panel that shows groups side by side, with a point for each participant."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import points_and_means
from ruleshift.core.arrays import Ints

TICK_STEPS = [1, 2, 2.5, 5, 10]
_SHARED_WIDTH = 0.84  # All groups together take this much of the distance between two places.
_LONGEST_TICK_LABEL = 12


def groups_side_by_side(axes: Axes, rows: pd.DataFrame, places: Ints, palette: Mapping[str, str]) -> dict[str, float]:
    """Draw each row's `value` around its place, in its `group`'s color. Return how far each group is shifted."""
    groups = [group for group in palette if (rows["group"] == group).any()]
    width = _SHARED_WIDTH / len(groups)
    shifts = {group: (turn - (len(groups) - 1) / 2) * width for turn, group in enumerate(groups)}
    values = rows["value"].to_numpy(float)
    for group, shift in shifts.items():
        in_group = (rows["group"] == group).to_numpy()
        points_and_means(axes, places[in_group] + shift, values[in_group], palette[group], min(width, 0.5))
    axes.set_xlim(-0.55, places.max() + 0.55)
    return shifts


def name_groups(axes: Axes, shifts: Mapping[str, float]) -> None:
    """Write the groups' names under their points if they fit. Otherwise the legend alone names them."""
    if len(shifts) <= 2 and max(map(len, shifts)) <= _LONGEST_TICK_LABEL:
        axes.set_xticks(list(shifts.values()), list(shifts))
    else:
        axes.set(xticks=[], xlabel="Group")


def value_axis(axes: Axes, values: pd.Series, label: str, *, up_to_one: bool = False) -> None:
    """Label the vertical axis, and let it cover 0 and the values. With `up_to_one`, values from 0 up end at 1."""
    low = min(values.min(), 0)
    high = max(values.max(), 0)
    if low == high or (up_to_one and low == 0):
        high = 1
    margin = 0.06 * (high - low)
    axes.set(ylim=(low - margin, high + margin), ylabel=label)
    axes.yaxis.set_major_locator(MaxNLocator(4, steps=TICK_STEPS))


def group_legend(figure: Figure, palette: Mapping[str, str]) -> None:
    """Name each group's color, above the panels."""
    handles = [Line2D([], [], color=color, marker="o", markersize=4) for color in palette.values()]
    figure.legend(handles, list(palette), loc="outside upper center", ncols=3)
