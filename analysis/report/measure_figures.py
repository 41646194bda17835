"""Figures that any task's measures can have: a panel for each measure, with the groups side by side."""

import math
import string
import textwrap
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ruleshift.analysis.figures.groups import group_legend, groups_side_by_side, name_groups, value_axis
from ruleshift.analysis.figures.style import WIDTH_IN, colors, styled
from ruleshift.analysis.interfaces.measure import Measure
from ruleshift.analysis.interfaces.results import Results
from ruleshift.analysis.interfaces.section import Plate

_COLUMNS = 3
_PANELS_A_FIGURE = 9
_TITLE_CHARACTERS = 26  # on one line
_TITLE_LINES = 3


def measure_plates(results: Results, measures: Sequence[Measure], stem: str) -> Iterator[Plate]:
    """As many figures as the measures with values need. They are named `stem`, `stem`_2 and so on."""
    with_values = [measure for measure in measures if len(results.counted_values(measure))]
    for number, start in enumerate(range(0, len(with_values), _PANELS_A_FIGURE), start=1):
        shown = with_values[start : start + _PANELS_A_FIGURE]
        names = "; ".join(f"({string.ascii_lowercase[place]}) {measure.name}" for place, measure in enumerate(shown))
        caption = f"{names}. A point is a participant, and a cross is a group's mean with its standard error."
        yield Plate(stem if number == 1 else f"{stem}_{number}", _figure(results, shown), caption)


@styled
def _figure(results: Results, measures: Sequence[Measure]) -> Figure:
    lines = math.ceil(len(measures) / _COLUMNS)
    columns = min(_COLUMNS, max(len(measures), 2))
    figure = Figure((WIDTH_IN, 0.35 + 2.15 * lines))
    palette = colors(results.groups)
    for place, measure in enumerate(measures):
        axes = figure.add_subplot(lines, columns, place + 1)
        _draw(axes, results, measure, palette)
        title = f"{string.ascii_lowercase[place]}  {measure.name}"
        axes.set_title(textwrap.fill(title, _TITLE_CHARACTERS, max_lines=_TITLE_LINES, placeholder="…"), loc="left")
    group_legend(figure, palette)
    return figure


def _draw(axes: Axes, results: Results, measure: Measure, palette: dict[str, str]) -> None:
    rows = results.counted_values(measure)
    level_of_row = [", ".join(map(str, levels)) for levels in rows[list(results.within)].to_numpy()]
    levels = list(dict.fromkeys(level_of_row))
    places = np.array([levels.index(level) for level in level_of_row])
    shifts = groups_side_by_side(axes, rows, places, palette)
    if results.within:
        axes.set_xticks(range(len(levels)), levels)
        axes.set_xlabel(", ".join(results.within).capitalize())
    else:
        name_groups(axes, shifts)
    value_axis(axes, rows["value"], textwrap.shorten(measure.unit, _TITLE_CHARACTERS, placeholder="…"))
