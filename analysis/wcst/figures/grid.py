"""The figure of the cross-validation grid."""

from itertools import product
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ruleshift.analysis.figures.style import WIDTH_IN, colors, styled

_ROWS = {"": "Features\n(nats per feature choice)", "object_": "Cards\n(nats per trial)"}
_PARTS = {"train": "Training log-likelihood", "test": "Test log-likelihood"}
_LAGS: dict[int, Any] = {
    1: ("o", "-"),
    2: ("s", "--"),
    3: ("^", ":"),
    4: ("D", "-."),
    5: ("v", (0, (5, 1, 1, 1, 1, 1))),
}


@styled
def likelihoods(table: pd.DataFrame) -> Figure:
    """Likelihood over states and lag (Fig. 2b; for cards, Supp. Fig. 2a). Dots are participants, and lines means."""
    rows = [prefix for prefix in _ROWS if f"{prefix}test_loglik" in table]
    means = table.groupby(["group", "lag", "states", "participant"]).mean(numeric_only=True).reset_index()
    palette, lags, sizes = colors(table["group"]), sorted(table["lag"].unique()), sorted(table["states"].unique())
    figure = Figure((WIDTH_IN, 0.7 + 2.3 * len(rows)))
    panels = figure.subplots(len(rows), 2, sharex=True, sharey="row", squeeze=False)
    for axes, (prefix, part) in zip(panels.flat, product(rows, _PARTS), strict=True):
        column = f"{prefix}{part}_loglik"
        for (group, lag), own in means.groupby(["group", "lag"]):
            shift, (marker, dashes) = 0.14 * (lags.index(lag) - (len(lags) - 1) / 2), _LAGS[lag]
            line = own.groupby("states")[column].mean()
            axes.plot(own["states"] + shift, own[column], marker, color=palette[group], markersize=3, alpha=0.4, mew=0)
            axes.plot(
                line.index + shift,
                line,
                color=palette[group],
                marker=marker,
                linestyle=dashes,
                markersize=4.5,
                lw=1.2,
                mfc="white",
            )
    for axes, prefix in zip(panels[:, 0], rows, strict=True):
        axes.set_ylabel(_ROWS[prefix])
    for top, bottom, title in zip(panels[0], panels[-1], _PARTS.values(), strict=True):
        top.set_title(title)
        bottom.set(xlabel="States", xticks=sizes, xlim=(sizes[0] - 0.5, sizes[-1] + 0.5))
    handles = [Line2D([], [], color=color, lw=3, label=group) for group, color in palette.items()]
    handles += [
        Line2D([], [], color="0.3", marker=_LAGS[lag][0], linestyle=_LAGS[lag][1], mfc="white", label=f"lag {lag}")
        for lag in lags
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=4, handlelength=3)
    return figure
