"""The figure of the cross-validation grid."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ruleshift.analysis.figures.style import WIDTH_IN, colors, styled

# Each row of panels: its label, and its columns of training and of test log-likelihoods.
_ROWS = [
    ("Features\n(nats per feature choice)", "train_loglik", "test_loglik"),
    ("Cards\n(nats per trial)", "object_train_loglik", "object_test_loglik"),
]
_LINE_OF_LAG: dict[int, dict[str, Any]] = {
    1: {"marker": "o", "linestyle": "-"},
    2: {"marker": "s", "linestyle": "--"},
    3: {"marker": "^", "linestyle": ":"},
    4: {"marker": "D", "linestyle": "-."},
    5: {"marker": "v", "linestyle": (0, (5, 1, 1, 1, 1, 1))},
}


@styled
def likelihoods(table: pd.DataFrame) -> Figure:
    """Draw the likelihood over states and lag (Fig. 2b; for cards, Supp. Fig. 2a). Dots are participants."""
    rows = [(label, train, test) for label, train, test in _ROWS if test in table]
    means = table.groupby(["group", "lag", "states", "participant"]).mean(numeric_only=True).reset_index()
    palette = colors(table["group"])
    lags = sorted(table["lag"].unique())
    sizes = sorted(table["states"].unique())

    figure = Figure((WIDTH_IN, 0.7 + 2.3 * len(rows)))
    panels = figure.subplots(len(rows), 2, sharex=True, sharey="row", squeeze=False)
    for (left, right), (label, train, test) in zip(panels, rows, strict=True):
        _draw_lines(left, means, train, palette, lags)
        _draw_lines(right, means, test, palette, lags)
        left.set_ylabel(label)
    panels[0, 0].set_title("Training log-likelihood")
    panels[0, 1].set_title("Test log-likelihood")
    for axes in panels[-1]:
        axes.set(xlabel="States", xticks=sizes, xlim=(sizes[0] - 0.5, sizes[-1] + 0.5))

    of_groups = [Line2D([], [], color=color, lw=3, label=group) for group, color in palette.items()]
    of_lags = [Line2D([], [], color="0.3", mfc="white", label=f"lag {lag}", **_LINE_OF_LAG[lag]) for lag in lags]
    figure.legend(handles=of_groups + of_lags, loc="outside upper center", ncols=4, handlelength=3)
    return figure


def _draw_lines(axes: Axes, means: pd.DataFrame, column: str, palette: Mapping[str, str], lags: list[int]) -> None:
    """Draw a line of means for each group and lag. Lags stand a little apart, so that their dots do not overlap."""
    for (group, lag), rows in means.groupby(["group", "lag"]):
        shift = 0.14 * (lags.index(lag) - (len(lags) - 1) / 2)
        color = palette[group]
        line = _LINE_OF_LAG[lag]
        axes.plot(rows["states"] + shift, rows[column], line["marker"], color=color, markersize=3, alpha=0.4, mew=0)
        mean = rows.groupby("states")[column].mean()
        axes.plot(mean.index + shift, mean, color=color, markersize=4.5, lw=1.2, mfc="white", **line)
