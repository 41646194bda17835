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
from matplotlib.figure import Figure

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Okabe and Ito's palette, which stays distinct with color blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
WIDTH_IN = 7.0
_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9,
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
    figure.savefig(stem.with_suffix(".png"))
    figure.set_layout_engine("none")  # laid out once is enough
    figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


def colors(labels: Sequence[str]) -> dict[str, str]:
    return dict(zip(dict.fromkeys(labels), cycle(PALETTE), strict=False))


def two_lines(group: str) -> str:
    return group.replace(" (", "\n(").replace(", ", ",\n")


def points_and_mean(axes: Axes, x: float, values: pd.Series, color: str) -> None:
    """A point for each participant, and beside them their mean with its standard error."""
    values = values.dropna()
    if len(values):
        spread = (np.arange(len(values)) * 0.618 + 0.5) % 1 - 0.5
        size = 22 if len(values) <= 30 else 9
        axes.scatter(x - 0.08 + 0.24 * spread, values, size, color, alpha=0.7, linewidths=0, clip_on=False)
    if len(values) > 1:
        axes.errorbar(x + 0.16, values.mean(), values.sem(), fmt="_", color="black", markersize=12, capsize=2)
