"""The figure of the comparison of models, and of their predictive checks."""

from collections.abc import Mapping

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ruleshift.analysis.figures.groups import group_legend
from ruleshift.analysis.figures.style import WIDTH_IN, colors, points_and_means, styled

_FEW = 12  # participants; in a group of up to this many, each one's points are joined
_PANELS = {
    "test_loglik": ("a  Held-out likelihood of the chosen card", "Nats a trial"),
    "trials_to_criterion": ("b  Trials to criterion, when each fit plays the task", "Trials"),
    "perseverative_errors_per_100": ("c  Perseverative errors", "Per 100 trials"),
}


@styled
def comparison(scores: pd.DataFrame, checks: pd.DataFrame) -> Figure:
    """Draw each model's held-out likelihood and its behaviour when it plays, with a point for each participant."""
    table = checks.merge(scores, how="left", on=["participant", "group", "model"])
    palette = colors(scores["group"])
    figure = Figure((WIDTH_IN, 5.6))
    panels = figure.subplots(len(_PANELS), sharex=True)
    for axes, (column, (title, unit)) in zip(panels, _PANELS.items(), strict=True):
        _draw_models(axes, table, column, palette)
        lowest = None if column == "test_loglik" else 0
        axes.set(ylabel=unit, ylim=(lowest, None))
        axes.set_title(title, loc="left")
    group_legend(figure, palette)
    return figure


def _draw_models(axes: Axes, table: pd.DataFrame, column: str, palette: Mapping[str, str]) -> None:
    """Draw the groups side by side at each model. Each participant has a row for every model, in the same order."""
    models = pd.Index(table["model"].unique())
    width = 0.84 / len(palette)
    for turn, (group, color) in enumerate(palette.items()):
        rows = table[table["group"] == group]
        shift = (turn - (len(palette) - 1) / 2) * width
        places = models.get_indexer(rows["model"]) + shift
        values = rows[column].to_numpy(float)
        points_and_means(axes, places, values, color, min(width, 0.4))
        if rows["participant"].nunique() <= _FEW:
            by_participant = values.reshape(-1, len(models))
            axes.plot(places[: len(models)], by_participant.T, color=color, lw=0.4, alpha=0.3)
    axes.set_xticks(range(len(models)), models)
    axes.set_xlim(-0.55, len(models) - 0.45)
    axes.tick_params(labelbottom=True)
