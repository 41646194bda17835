"""The moves between states: as a diagram (Fig. 3b, Supp. Fig. 3d), and in full (Supp. Fig. 5 and 6)."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, PathPatch
from matplotlib.path import Path

from ruleshift.analysis import wcst
from ruleshift.analysis.figures.style import WIDTH_IN, styled
from ruleshift.analysis.iohmm import NAMES
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.figures.rasters import STATE_COLORS
from ruleshift.analysis.wcst.moves import LEVELS

Point = tuple[float, float]
LIKELY, RARE, WAY_IN = 0.1, 0.01, 0.2
_MOVE = ["history", "from_state", "to_state"]
_FEEDBACK = {"+": ("#0072B2", "rewarded"), "-": ("#D55E00", "not rewarded")}
_PERSIST, _, _REST = LEVELS
_WSLS = {
    ("C+", _PERSIST, _PERSIST),
    ("C-", _PERSIST, _REST),
    ("C-", _REST, _PERSIST),
    ("NC-", _REST, _PERSIST),
    *((history, _REST, _REST) for history in HISTORIES),
}


@styled
def decision_process(results: wcst.WcstResults) -> Figure | None:
    """A diagram for each group, and one for the model of the win-stay lose-shift agent."""
    if (table := results.table(wcst.decision_process)).empty:
        return None
    table = pd.concat([table, wcst.wsls_agent(results.seed).table(wcst.decision_process)])
    groups = table.groupby("group", sort=False)
    figure = Figure((WIDTH_IN, 0.45 + 1.85 * len(groups)))
    for (group, own), pair in zip(groups, figure.subplots(len(groups), 2, squeeze=False), strict=True):
        moves = _worth_drawing(own)
        for axes, prefix, title in zip(pair, ("C", "NC"), ("feature chosen", "feature not chosen"), strict=True):
            _diagram(axes, moves[moves["history"].str.startswith(prefix)])
            axes.set_title(f"{group}: {title}", loc="left")
    handles = [Line2D([], [], color=color, lw=2, label=label) for color, label in _FEEDBACK.values()]
    handles.append(Line2D([], [], color="0.3", lw=1.5, linestyle=(0, (2, 1)), label="not in win-stay lose-shift"))
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


@styled
def transitions(results: wcst.WcstResults) -> Figure | None:
    """Each group's mean transition probabilities."""
    if (table := results.table(wcst.transitions)).empty:
        return None
    kinds = {"model": "from the model", "counted": "counted", "reverse": "reverse: p(from | to, history)"}
    groups = table.groupby("group", sort=False)
    figure = Figure((WIDTH_IN, 0.7 + 3.45 * len(groups)))
    panels = figure.subplots(3 * len(groups))
    for axes, ((group, own), (column, title)) in zip(panels, product(groups, kinds.items()), strict=True):
        means = own.groupby(_MOVE)[column].mean().reindex(list(product(HISTORIES, NAMES, NAMES))).to_numpy()
        cells = np.hstack(list(means.reshape(4, 4, 4)))
        axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=1.15)
        for row, place in np.argwhere(cells >= 0.005):
            value = cells[row, place]
            text = f"{value:.2f}".lstrip("0")
            axes.text(
                place + 0.5,
                row + 0.5,
                text,
                ha="center",
                va="center",
                fontsize=6.5,
                color="w" if value > 0.65 else "k",
                in_layout=False,
            )
        axes.vlines([4, 8, 12], 0, 4, "black", lw=0.8)
        axes.set(xticks=[], ylim=(4, 0), ylabel="From")
        axes.set_yticks(np.arange(4) + 0.5, NAMES)
        axes.set_title(f"{group}, {title}", loc="left")
    axes.set_xticks(np.arange(16) + 0.5, NAMES * 4, rotation=45, ha="right", rotation_mode="anchor")
    axes.set_xlabel("To")
    top = panels[0].secondary_xaxis(1.22)
    top.set_xticks([2, 6, 10, 14], [f"History {name}" for name in HISTORIES], fontweight="bold", family="DejaVu Sans")
    top.tick_params(length=0)
    top.spines[:].set_visible(False)
    return figure


def _worth_drawing(own: pd.DataFrame) -> pd.DataFrame:
    """Moves that are likely and not rare, and unlikely ones that are a main way into their state."""
    moves = (
        own.groupby(_MOVE, sort=False)
        .agg(probability=("probability", "mean"), share=("share", "mean"), count=("count", "sum"))
        .reset_index()
    )
    entries = moves["count"].where(moves["from_state"] != moves["to_state"], 0)
    way_in = entries / entries.groupby(moves["to_state"]).transform("sum") >= WAY_IN
    return moves[((moves["probability"] >= LIKELY) & (moves["share"] >= RARE)) | way_in]


def _diagram(axes: Axes, moves: pd.DataFrame) -> None:
    """States lie on a line. Moves towards persist arch above it, and those away from it below."""
    axes.set(xlim=(-0.62, 2.62), ylim=(-1.12, 1.12))
    axes.set_axis_off()
    places = {level: 2 - index for index, level in enumerate(LEVELS)}
    for (level, x), fill in zip(places.items(), STATE_COLORS.values(), strict=False):
        box = {"boxstyle": "round,pad=0.4", "facecolor": fill, "edgecolor": "0.3", "linewidth": 0.7}
        axes.text(
            x,
            0,
            level.replace("/", " or\n"),
            ha="center",
            va="center",
            bbox=box,
            color="white" if level == _PERSIST else "black",
            in_layout=False,
        )
    for move in moves.itertuples():
        start, end, rewarded = places[move.from_state], places[move.to_state], move.history.endswith("+")
        path, label = _loop(start, rewarded) if start == end else _arch(start, end, rewarded)
        color = _FEEDBACK[move.history[-1]][0]
        _arrow(axes, path, color, move.probability, (move.history, move.from_state, move.to_state) in _WSLS)
        backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none"}
        axes.text(*label, f"{move.probability:.2f}", color=color, fontsize=6.5, ha="center", va="center", bbox=backing)


def _loop(place: int, rewarded: bool) -> tuple[list[Point], Point]:
    """A Bézier curve and its label's place. The outer states loop outwards, where no arch passes."""
    side, out = (1 if rewarded else -1), (-1 if place == 0 else 1)
    if place == 1:
        return [(0.93, 0.18 * side), (0.8, 0.55 * side), (1.2, 0.55 * side), (1.07, 0.22 * side)], (1, 0.58 * side)
    curve = ((0.3, 0.06), (0.68, 0.25), (0.45, 0.7), (0.23, 0.3))
    return [(place + out * x, y * side) for x, y in curve], (place + out * 0.46, 0.6 * side)


def _arch(start: int, end: int, rewarded: bool) -> tuple[list[Point], Point]:
    side, far = (1 if end > start else -1), abs(end - start) > 1
    inset = side * ((0.08 if rewarded else -0.03) if far else (0.29 if rewarded else 0.18))
    height = (0.97 if rewarded else 1.25) if far else (0.37 if rewarded else 0.66)
    xs = (start + inset, start + inset + 0.1 * side, end - inset - 0.1 * side, end - inset)
    path = [(x, side * y) for x, y in zip(xs, (0.24, height, height, 0.28), strict=True)]
    return path, ((start + end) / 2, side * (0.065 + 0.75 * height))


def _arrow(axes: Axes, path: list[Point], color: str, probability: float, solid: bool) -> None:
    """The head is drawn apart, so that it is never dashed."""
    curve, width = Path(path, [Path.MOVETO, *[Path.CURVE4] * 3]), 0.5 + 1.7 * probability
    axes.add_artist(
        PathPatch(curve, fill=False, color=color, lw=width, linestyle="-" if solid else (0, (3 / width, 2 / width)))
    )
    heading = np.subtract(path[-1], path[-2])
    tip = tuple(path[-1] + heading * 0.06 / np.linalg.norm(heading * [1, 0.6]))
    size = 9 + 6 * probability
    axes.add_artist(
        FancyArrowPatch(path[-1], tip, arrowstyle="-|>", color=color, lw=0, shrinkA=0, shrinkB=0, mutation_scale=size)
    )
