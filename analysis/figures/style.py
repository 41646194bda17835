"""The look that all figures share."""

import os
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import cycle
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Okabe and Ito's palette, which stays distinct with color blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
WIDTH_IN = 7.0


def _quick_font() -> str:
    """Matplotlib's own font, cut down to Latin and Greek. Embedding the whole one is a third of a PDF's time."""
    if not (path := Path(mpl.get_cachedir(), "ruleshift-DejaVuSans-1.ttf")).exists():
        from fontTools import subset

        draft = path.with_suffix(f".{os.getpid()}")
        kept = ["--unicodes=20-17f,391-3c9,2010-2026,2212", "--drop-tables+=GSUB,GDEF,MATH,FFTM", "--legacy-kern"]
        subset.main([str(font_manager.findfont("DejaVu Sans")), f"--output-file={draft}", "--name-IDs=*", *kept])
        draft.replace(path)
    font_manager.fontManager.ttflist.append(
        font_manager.FontEntry(str(path), name=path.stem, weight=400, size="scalable")
    )
    return path.stem


_STYLE: Any = {
    "font.family": [_quick_font(), "DejaVu Sans"],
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
    if engine := figure.get_layout_engine():  # laid out once, not anew for each file
        FigureCanvasAgg(figure)
        engine.execute(figure)
        mpl.rcParams["figure.constrained_layout.use"] = False  # or None, below, would mean this default
        figure.set_layout_engine(None)
    figure.savefig(stem.with_suffix(".png"), pil_kwargs={"compress_level": 3})
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    FigureCanvasBase(figure)  # frees the pixels


def colors(labels: Sequence[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(labels), cycle(PALETTE), strict=False))


def against_diagonal(axes: Axes) -> None:
    """Give both axes one range, and draw the line on which they agree."""
    limits = (*axes.get_xlim(), *axes.get_ylim())
    ends = (min(limits), max(limits))
    axes.plot(ends, ends, color="0.45", lw=0.7, linestyle="--", zorder=0)
    axes.set(xlim=ends, ylim=ends)


def points_and_means(axes: Axes, places: Any, values: Any, color: str, width: float) -> None:
    """A point for each participant around each of `places`, and over them their mean with its standard error."""
    by_place = pd.Series(values).groupby(places)
    spread = np.where(by_place.transform("size") > 1, (by_place.cumcount() * 0.618 + 0.2) % 1 - 0.5, 0)
    size = 4 if by_place.size().max() <= 15 else 2.5
    axes.plot(places + 0.6 * width * spread, values, "o", color=color, markersize=size, alpha=0.65, mew=0)
    means = by_place.agg(["mean", "sem"]).dropna()
    x, y, error, gap = means.index.to_numpy(), means["mean"], means["sem"], np.full(len(means), np.nan)
    xs, ys = [x - 0.3 * width, x + 0.3 * width, gap, x, x, gap], [y, y, gap, y - error, y + error, gap]
    axes.plot(np.transpose(xs).ravel(), np.transpose(ys).ravel(), color="black", lw=0.9)
