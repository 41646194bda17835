"""The look that all figures share."""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Okabe and Ito's palette, which stays distinct with color blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
WIDTH_IN = 7.0

_STYLE: Any = {
    "font.family": "DejaVu Sans",
    "font.size": 8,
    "axes.titlesize": 8.5,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 200,
    "pdf.fonttype": 42,  # text stays editable
    "text.parse_math": False,  # a $ in an ID is a $
}


def styled(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Apply the style for one call, and leave the caller's own matplotlib settings alone."""

    @wraps(function)
    def wrapper(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        with mpl.rc_context(_STYLE):
            return function(*args, **kwargs)

    return wrapper


@styled
def save(figure: Figure, stem: Path) -> None:
    """Write the figure as PDF and PNG."""
    engine = figure.get_layout_engine()
    if engine:  # the figure is laid out once, and not anew for each file
        FigureCanvasAgg(figure)
        engine.execute(figure)
        mpl.rcParams["figure.constrained_layout.use"] = False  # otherwise None, below, would select it again
        figure.set_layout_engine(None)
    figure.savefig(stem.with_suffix(".png"), pil_kwargs={"compress_level": 3})
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    FigureCanvasBase(figure)  # replacing the canvas frees its pixels


def colors(labels: Sequence[str]) -> dict[str, str]:
    """Give each different label a color, in the order in which the labels first come."""
    return dict(zip(dict.fromkeys(labels), cycle(PALETTE), strict=False))


def against_diagonal(axes: Axes) -> None:
    """Give both axes one range, and draw the line on which they agree."""
    limits = (*axes.get_xlim(), *axes.get_ylim())
    ends = (min(limits), max(limits))
    axes.plot(ends, ends, color="0.45", lw=0.7, linestyle="--", zorder=0)
    axes.set(xlim=ends, ylim=ends)


def points_and_means(axes: Axes, places: Any, values: Any, color: str, width: float) -> None:
    """Draw each value as a point near its place on the x axis, and each place's mean with its standard error."""
    by_place = pd.Series(values).groupby(places)
    # Steps of the golden ratio spread any number of points evenly, and need no random numbers.
    jitter = (by_place.cumcount() * 0.618 + 0.2) % 1 - 0.5
    jitter = np.where(by_place.transform("size") > 1, jitter, 0)
    size = 4 if by_place.size().max() <= 15 else 2.5
    axes.plot(places + 0.6 * width * jitter, values, "o", color=color, markersize=size, alpha=0.65, mew=0)

    # All crosses are one line, with NaN where the pen is lifted, which is much faster than a line for each.
    xs = []
    ys = []
    for place, mean, error in by_place.agg(["mean", "sem"]).dropna().itertuples():
        xs += [place - 0.3 * width, place + 0.3 * width, np.nan, place, place, np.nan]
        ys += [mean, mean, np.nan, mean - error, mean + error, np.nan]
    axes.plot(xs, ys, color="black", lw=0.9)
