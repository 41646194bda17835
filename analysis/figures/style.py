"""The look that all figures share."""

from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
import numpy.typing as npt
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontEntry, fontManager

from ruleshift.core.arrays import Floats

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Okabe and Ito's palette, which stays distinct with color blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
WIDTH_IN = 7.0

# Embedding the whole of matplotlib's font would be a third of a PDF's time, so it serves only for the letters that
# this part of it lacks.
_SMALL_FONT = Path(__file__).with_name("DejaVuSans-small.ttf")
fontManager.ttflist.append(FontEntry(str(_SMALL_FONT), name=_SMALL_FONT.stem, weight=400, size="scalable"))

_STYLE: Any = {
    "font.family": [_SMALL_FONT.stem, "DejaVu Sans"],
    "font.size": 8,
    "axes.titlesize": 8.5,
    # A fixed place for titles saves a tenth of the drawing time. Numbers are written in full, so that no multiplier
    # such as 1e6 stands above an axis, where it would run into the title.
    "axes.titley": 1.0,
    "axes.formatter.limits": (-20, 20),
    "axes.formatter.useoffset": False,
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


def points_and_means(axes: Axes, places: npt.ArrayLike, values: npt.ArrayLike, color: str, width: float) -> None:
    """Draw each value as a point near its place on the x axis, and each place's mean with its standard error."""
    xs = np.asarray(places, dtype=float)
    ys = np.asarray(values, dtype=float)
    different_places, counts = np.unique(xs, return_counts=True)
    jitter = np.zeros(len(xs))
    crosses: list[tuple[float, float]] = []
    for place, count in zip(different_places, counts, strict=True):
        if count > 1:
            # Steps of the golden ratio spread any number of points evenly, and need no random numbers.
            jitter[xs == place] = (np.arange(count) * 0.618 + 0.2) % 1 - 0.5
            crosses += _cross(place, ys[xs == place], width)
    size = 4 if counts.max(initial=0) <= 15 else 2.5
    axes.plot(xs + 0.6 * width * jitter, ys, "o", color=color, markersize=size, alpha=0.65, mew=0)
    # All crosses are drawn as one line, which is much faster than a line for each.
    axes.plot([x for x, _ in crosses], [y for _, y in crosses], color="black", lw=0.9)


def _cross(place: float, values: Floats, width: float) -> list[tuple[float, float]]:
    """List the points of a bar at the mean and one over its standard error. A NaN lifts the pen."""
    known = values[~np.isnan(values)]
    if len(known) < 2:
        return []
    mean = known.mean()
    error = known.std(ddof=1) / np.sqrt(len(known))
    gap = (np.nan, np.nan)
    across = [(place - 0.3 * width, mean), (place + 0.3 * width, mean), gap]
    upwards = [(place, mean - error), (place, mean + error), gap]
    return across + upwards
