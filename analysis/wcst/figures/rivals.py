"""The comparison of models, and their predictive checks."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ruleshift.analysis.figures.style import WIDTH_IN, colors, points_and_means, styled

_FEW = 12  # participants whose points are joined
_TITLES = {
    "test_loglik": ("a  Held-out likelihood of the chosen card", "Nats a trial"),
    "trials_to_criterion": ("b  Trials to criterion, when each fit plays the task", "Trials"),
    "perseverative_errors_per_100": ("c  Perseverative errors", "Per 100 trials"),
}


@styled
def comparison(scores: pd.DataFrame, checks: pd.DataFrame) -> Figure:
    table, palette = checks.merge(scores, "left", ["participant", "group", "model"]), colors(scores["group"])
    names, width = pd.Index(table["model"].unique()), 0.84 / len(palette)
    figure = Figure((WIDTH_IN, 5.6))
    for axes, (column, (title, unit)) in zip(figure.subplots(3, sharex=True), _TITLES.items(), strict=True):
        for turn, (group, color) in enumerate(palette.items()):
            own = table[table["group"] == group]
            places = names.get_indexer(own["model"]) + (turn - (len(palette) - 1) / 2) * width
            points_and_means(axes, places, own[column].to_numpy(float), color, min(width, 0.4))
            if own["participant"].nunique() <= _FEW:
                axes.plot(
                    places[: len(names)],
                    np.reshape(own[column].to_numpy(float), (-1, len(names))).T,
                    color=color,
                    lw=0.4,
                    alpha=0.3,
                )
        axes.set_xticks(range(len(names)), names)
        axes.tick_params(labelbottom=True)
        axes.set(ylabel=unit, xlim=(-0.55, len(names) - 0.45), ylim=(None if column == "test_loglik" else 0, None))
        axes.set_title(title, loc="left")
    handles = [Line2D([], [], color=color, marker="o", markersize=4, label=group) for group, color in palette.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure
