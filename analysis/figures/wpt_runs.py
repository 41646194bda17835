"""Running model probabilities, entropy and the learned map: of single runs, or as means over runs."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ruleshift.analysis import wpt
from ruleshift.analysis.figures.style import WIDTH_IN, styled
from ruleshift.analysis.wpt.figures import MODEL_COLORS, of_runs
from ruleshift.experiments.wpt.rules import SIDES, STRATEGIES

EXAMPLES = 2  # participants
_MAPS = {"true": "True", "learned": "Learned", "answered": "Answered"}


def mean_runs(results: wpt.WptResults) -> Figure:
    """A row for each group and task."""
    cells = results.counted.groupby(["group", "task"], observed=True)
    return _rows(results, {f"{group}: {task}": runs for (group, task), runs in cells})


def single_runs(results: wpt.WptResults, participants: Sequence[str] | None = None) -> Figure:
    """A row for each run of these participants; by default, of the first few."""
    runs = results.runs
    runs = runs[
        runs["participant"].isin(runs["participant"].unique()[:EXAMPLES] if participants is None else participants)
    ]
    names = runs["participant"] + ", session " + runs["session"] + ": " + runs["task"] + " (" + runs["best_model"] + ")"
    return _rows(results, {name: runs.loc[[index]] for index, name in names.items()})


@styled
def _rows(results: wpt.WptResults, rows: Mapping[str, pd.DataFrame]) -> Figure:
    courses, maps = results.table(wpt.running_probabilities), results.table(wpt.learned_maps)
    figure = Figure((WIDTH_IN, 0.45 + 1.5 * len(rows)))
    panels = figure.subplots(len(rows), 5, squeeze=False, width_ratios=[1.45, 1.45, 1, 1, 1])
    for (title, runs), (left, right, *squares) in zip(rows.items(), panels, strict=True):
        course = of_runs(courses, runs).groupby("trial")[[*STRATEGIES, "entropy_bits"]].mean()
        for name in STRATEGIES:
            left.plot(course[name], color=MODEL_COLORS[name], lw=1.1, label=name)
        right.plot(course["entropy_bits"], color="black", lw=1.1)
        left.set(xlabel="Trial", ylabel="Model probability", ylim=(-0.03, 1.03))
        right.set(xlabel="Trial", ylabel="Entropy (bits)", ylim=(-0.05, 1.65))
        left.set_title(title, loc="left")
        for axes in (left, right):
            axes.xaxis.set_major_locator(MaxNLocator(3, integer=True))
        means = of_runs(maps, runs).groupby(["left_sides", "right_sides"])[list(_MAPS)].mean()
        for axes, (column, name) in zip(squares, _MAPS.items(), strict=True):
            cells = np.reshape(means[column].to_numpy(), (len(SIDES), -1))
            image = axes.pcolormesh(SIDES, SIDES, cells, cmap="cividis", vmin=0, vmax=1)
            axes.set(
                aspect=1, xticks=SIDES, yticks=SIDES if axes is squares[0] else [], xlabel="Right sides", title=name
            )
        squares[0].set_ylabel("Left sides")
    figure.colorbar(
        image, ax=panels[:, 2:], label="Probability of Sun", shrink=min(1, 1.4 / len(rows)), aspect=18, pad=0.05
    )
    figure.legend(*left.get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return figure
