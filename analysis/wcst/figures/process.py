"""The moves between states: as a diagram (Fig. 3b, Supp. Fig. 3d), and in full (Supp. Fig. 5 and 6)."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch, PathPatch
from matplotlib.path import Path

from ruleshift.analysis.figures.style import WIDTH_IN, styled
from ruleshift.analysis.iohmm.model import NAMES
from ruleshift.analysis.iohmm.sequences import HISTORIES
from ruleshift.analysis.wcst.figures.rasters import STATE_COLORS
from ruleshift.analysis.wcst.moves import LEVELS
from ruleshift.analysis.wcst.moves import decision_process as decision_process_table
from ruleshift.analysis.wcst.moves import transitions as transitions_table
from ruleshift.analysis.wcst.results import WcstResults
from ruleshift.analysis.wcst.wsls import wsls_agent
from ruleshift.core.arrays import Floats

Point = tuple[float, float]

# The diagram shows a move that is likely and not rare, or that is a main way into its state.
LIKELY = 0.1  # its probability, given the state and the history
RARE = 0.01  # its share of all steps from its state
WAY_IN = 0.2  # its share of all entries into its state

_MOVE = ["history", "from_state", "to_state"]
_REWARDED_COLOR = "#0072B2"
_UNREWARDED_COLOR = "#D55E00"
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center"}
_PERSIST, _PREFERRED, _REST = LEVELS
_PLACES = {_PERSIST: 2, _PREFERRED: 1, _REST: 0}  # along the diagram's x axis
_FILLS = {_PERSIST: STATE_COLORS["persist"], _PREFERRED: STATE_COLORS["preferred"], _REST: STATE_COLORS["random"]}
_MOVES_OF_WSLS = {
    ("C+", _PERSIST, _PERSIST),
    ("C-", _PERSIST, _REST),
    ("C-", _REST, _PERSIST),
    ("NC-", _REST, _PERSIST),
    *((history, _REST, _REST) for history in HISTORIES),
}
_KINDS_OF_TRANSITION = {"model": "from the model", "counted": "counted", "reverse": "reverse: p(from | to, history)"}


@styled
def decision_process(results: WcstResults) -> Figure | None:
    """Draw a diagram for each group, and one for the model of the win-stay lose-shift agent."""
    table = results.table(decision_process_table)
    if table.empty:
        return None
    table = pd.concat([table, wsls_agent(results.seed).table(decision_process_table)])
    groups = table.groupby("group", sort=False)
    figure = Figure((WIDTH_IN, 0.45 + 1.85 * len(groups)))
    panels = figure.subplots(len(groups), 2, squeeze=False)
    for (group, rows), (left, right) in zip(groups, panels, strict=True):
        moves = _worth_drawing(rows)
        was_chosen = moves["history"].str.startswith("C")
        _diagram(left, moves[was_chosen], f"{group}: feature chosen")
        _diagram(right, moves[~was_chosen], f"{group}: feature not chosen")
    handles = [
        Line2D([], [], color=_REWARDED_COLOR, lw=2, label="rewarded"),
        Line2D([], [], color=_UNREWARDED_COLOR, lw=2, label="not rewarded"),
        Line2D([], [], color="0.3", lw=1.5, linestyle=(0, (2, 1)), label="not in win-stay lose-shift"),
    ]
    figure.legend(handles=handles, loc="outside upper center", ncols=3)
    return figure


@styled
def transitions(results: WcstResults) -> Figure | None:
    """Draw each group's mean transition probabilities, with the four histories' matrices side by side."""
    table = results.table(transitions_table)
    if table.empty:
        return None
    groups = table.groupby("group", sort=False)
    figure = Figure((WIDTH_IN, 0.7 + 3.45 * len(groups)))
    panels = figure.subplots(len(_KINDS_OF_TRANSITION) * len(groups))
    remaining_panels = iter(panels)
    for group, rows in groups:
        for column, kind in _KINDS_OF_TRANSITION.items():
            means = rows.groupby(_MOVE)[column].mean().reindex(list(product(HISTORIES, NAMES, NAMES)))
            matrices = means.to_numpy().reshape(len(HISTORIES), len(NAMES), len(NAMES))
            _matrices(next(remaining_panels), np.hstack(list(matrices)), f"{group}, {kind}")
    _label_columns(top=panels[0], bottom=panels[-1])
    return figure


def _matrices(axes: Axes, cells: Floats, title: str) -> None:
    """`cells` has a row for each state that is left, and a column for each history and state that is entered."""
    states = len(NAMES)
    axes.pcolormesh(cells, cmap="Blues", vmin=0, vmax=1.15)
    for row, column in np.argwhere(cells >= 0.005):
        probability = cells[row, column]
        text = f"{probability:.2f}".lstrip("0")
        color = "white" if probability > 0.65 else "black"
        axes.text(column + 0.5, row + 0.5, text, fontsize=6.5, color=color, in_layout=False, **_CENTRED)
    axes.vlines(states * np.arange(1, len(HISTORIES)), 0, states, "black", lw=0.8)
    axes.set(xticks=[], ylim=(states, 0), ylabel="From")
    axes.set_yticks(np.arange(states) + 0.5, NAMES)
    axes.set_title(title, loc="left")


def _label_columns(top: Axes, bottom: Axes) -> None:
    entered = list(NAMES) * len(HISTORIES)
    bottom.set_xticks(np.arange(len(entered)) + 0.5, entered, rotation=45, ha="right", rotation_mode="anchor")
    bottom.set_xlabel("To")
    heading = top.secondary_xaxis(1.22)
    middles = len(NAMES) * (np.arange(len(HISTORIES)) + 0.5)
    labels = [f"History {history}" for history in HISTORIES]
    heading.set_xticks(middles, labels, fontweight="bold", family="DejaVu Sans")  # The style's own font has no bold.
    heading.tick_params(length=0)
    heading.spines[:].set_visible(False)


def _worth_drawing(rows: pd.DataFrame) -> pd.DataFrame:
    """Average one group's moves over its participants, and keep those that the diagram shows."""
    by_move = rows.groupby(_MOVE, sort=False)
    moves = by_move.agg(probability=("probability", "mean"), share=("share", "mean"), count=("count", "sum"))
    moves = moves.reset_index()
    entries = moves["count"].where(moves["from_state"] != moves["to_state"], 0)
    is_way_in = entries / entries.groupby(moves["to_state"]).transform("sum") >= WAY_IN
    is_usual = (moves["probability"] >= LIKELY) & (moves["share"] >= RARE)
    return moves[is_usual | is_way_in]


def _diagram(axes: Axes, moves: pd.DataFrame, title: str) -> None:
    """States lie on a line. Moves towards persist arch above it, and those away from it below."""
    axes.set(xlim=(-0.62, 2.62), ylim=(-1.12, 1.12))
    axes.set_axis_off()
    axes.set_title(title, loc="left")
    for level, place in _PLACES.items():
        box = {"boxstyle": "round,pad=0.4", "facecolor": _FILLS[level], "edgecolor": "0.3", "linewidth": 0.7}
        color = "white" if level == _PERSIST else "black"
        axes.text(place, 0, level.replace("/", " or\n"), bbox=box, color=color, in_layout=False, **_CENTRED)
    for move in moves.itertuples():
        _draw_move(axes, move)


def _draw_move(axes: Axes, move: Any) -> None:
    start = _PLACES[move.from_state]
    end = _PLACES[move.to_state]
    rewarded = move.history.endswith("+")
    curve, label_place = _loop(start, rewarded) if start == end else _arch(start, end, rewarded)
    color = _REWARDED_COLOR if rewarded else _UNREWARDED_COLOR
    is_in_wsls = (move.history, move.from_state, move.to_state) in _MOVES_OF_WSLS
    _arrow(axes, curve, color, move.probability, solid=is_in_wsls)
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "edgecolor": "none"}
    axes.text(*label_place, f"{move.probability:.2f}", color=color, fontsize=6.5, bbox=backing, **_CENTRED)


def _loop(place: int, rewarded: bool) -> tuple[list[Point], Point]:
    """Return the four points of a Bézier curve from a state to itself, and the place of its label."""
    up = 1 if rewarded else -1
    if place == _PLACES[_PREFERRED]:
        return [(0.93, 0.18 * up), (0.8, 0.55 * up), (1.2, 0.55 * up), (1.07, 0.22 * up)], (1, 0.58 * up)
    # The two outer states loop outwards, where no arch passes.
    outwards = -1 if place == _PLACES[_REST] else 1
    offsets = [(0.3, 0.06), (0.68, 0.25), (0.45, 0.7), (0.23, 0.3)]
    return [(place + outwards * x, y * up) for x, y in offsets], (place + outwards * 0.46, 0.6 * up)


def _arch(start: int, end: int, rewarded: bool) -> tuple[list[Point], Point]:
    """Return the four points of a Bézier curve between two states, and the place of its label."""
    # Arches nest without crossing: a rewarded move inside an unrewarded one, and a short move inside a long one.
    if abs(end - start) > 1:
        inset = 0.08 if rewarded else -0.03
        height = 0.97 if rewarded else 1.25
    else:
        inset = 0.29 if rewarded else 0.18
        height = 0.37 if rewarded else 0.66
    sign = 1 if end > start else -1  # rightwards and above, or leftwards and below
    first_x = start + sign * inset
    last_x = end - sign * inset
    curve = [
        (first_x, sign * 0.24),
        (first_x + sign * 0.1, sign * height),
        (last_x - sign * 0.1, sign * height),
        (last_x, sign * 0.28),
    ]
    return curve, ((start + end) / 2, sign * (0.065 + 0.75 * height))


def _arrow(axes: Axes, curve: list[Point], color: str, probability: float, solid: bool) -> None:
    """The head is drawn apart from the shaft, so that it is never dashed."""
    width = 0.5 + 1.7 * probability
    dashes = "-" if solid else (0, (3 / width, 2 / width))
    shaft = Path(curve, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
    axes.add_artist(PathPatch(shaft, fill=False, color=color, lw=width, linestyle=dashes))

    end = curve[-1]
    heading = np.subtract(end, curve[-2])
    length_on_page = np.linalg.norm(heading * [1, 0.6])  # a unit of y is about 0.6 times as long as one of x
    tip = tuple(end + heading * 0.06 / length_on_page)
    size = 9 + 6 * probability
    axes.add_artist(
        FancyArrowPatch(end, tip, arrowstyle="-|>", color=color, lw=0, shrinkA=0, shrinkB=0, mutation_scale=size)
    )
