"""Running model probabilities, entropy and the learned map: of single runs, or as means over runs."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis.figures.style import WIDTH_IN, colors, styled
from ruleshift.core.errors import RuleshiftError
from ruleshift.core.wording import listing
from ruleshift.experiments.wpt.rules import SIDES, STRATEGIES

if TYPE_CHECKING:
    from ruleshift.analysis.wpt.results import WptResults

__all__ = ["mean_runs", "single_runs"]

_EXAMPLES = 2  # participants
_MAPS = ("true", "learned", "answered")


def mean_runs(results: "WptResults") -> Figure:
    """Draw the running model probabilities, their entropy and the three maps, as means over the counted runs.

    Parameters
    ----------
    results : WptResults
        What :func:`ruleshift.analysis.wpt.analyze_wpt` returns, with fits.

    Returns
    -------
    matplotlib.figure.Figure
        A row for each group and complexity.
    """
    cells = results.counted.groupby(["group", "task"], observed=True)
    return _draw_rows(results, {f"{group}: {complexity}": runs for (group, complexity), runs in cells})


def single_runs(results: "WptResults", participants: Sequence[str] | None = None) -> Figure:
    """Draw the running model probabilities, their entropy and the three maps of single runs.

    Parameters
    ----------
    results : WptResults
        What :func:`ruleshift.analysis.wpt.analyze_wpt` returns, with fits.
    participants : sequence of str, optional
        Whose runs to draw. By default, those of the first two participants.

    Returns
    -------
    matplotlib.figure.Figure
        A row for each run.
    """
    results.required_fits()
    everyone = list(results.runs["participant"].unique())
    chosen = everyone[:_EXAMPLES] if participants is None else participants
    runs = results.runs[results.runs["participant"].isin(chosen)]
    if runs.empty:
        raise RuleshiftError(f"The participants are {list(chosen)}; expected some of {listing(everyone)}.")
    rows = {}
    for run in runs.itertuples():
        title = f"{run.participant}, session {run.session}: {run.task} ({run.best_model})"
        rows[title] = runs.loc[[run.Index]]
    return _draw_rows(results, rows)


@styled
def _draw_rows(results: "WptResults", rows: Mapping[str, pd.DataFrame]) -> Figure:
    """`rows` has the runs to average in each row, by the row's title."""
    figure = Figure((WIDTH_IN, 0.45 + 1.5 * len(rows)))
    panels = figure.subplots(len(rows), 5, squeeze=False, width_ratios=[1.45, 1.45, 1, 1, 1])
    for (title, runs), (probability_axes, entropy_axes, *map_axes) in zip(rows.items(), panels, strict=True):
        _draw_course(probability_axes, entropy_axes, results.mean_course(runs))
        probability_axes.set_title(title, loc="left")
        image = _draw_maps(map_axes, results.mean_maps(runs))
    shrink = min(1, 1.4 / len(rows))
    figure.colorbar(image, ax=panels[:, 2:], label="Probability of Sun", shrink=shrink, aspect=18, pad=0.05)
    figure.legend(*probability_axes.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure


def _draw_course(probability_axes: Axes, entropy_axes: Axes, course: pd.DataFrame) -> None:
    for strategy, color in colors(STRATEGIES).items():
        probability_axes.plot(course[strategy], color=color, lw=1.1, label=strategy)
    probability_axes.set(xlabel="Trial", ylabel="Model probability", ylim=(-0.03, 1.03))
    entropy_axes.plot(course["entropy_bits"], color="black", lw=1.1)
    entropy_axes.set(xlabel="Trial", ylabel="Entropy (bits)", ylim=(-0.05, 1.65))
    for axes in (probability_axes, entropy_axes):
        axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))


def _draw_maps(panels: Sequence[Axes], maps: pd.DataFrame) -> QuadMesh:
    """Return the last map's image, for the color bar."""
    for axes, name in zip(panels, _MAPS, strict=True):
        square = maps[name].to_numpy().reshape(len(SIDES), len(SIDES))
        image = axes.pcolormesh(SIDES, SIDES, square, cmap="cividis", vmin=0, vmax=1)
        axes.set(aspect=1, xticks=SIDES, yticks=[], xlabel="Right sides", title=name.capitalize())
    panels[0].set(yticks=SIDES, ylabel="Left sides")
    return image
