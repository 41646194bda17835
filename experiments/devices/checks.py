"""Whether the screen is the one that rig.toml describes."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ruleshift.experiments.settings import Screen
from ruleshift.stimuli.scene import Item, Text

_RATE_TOLERANCE = 0.02
_SHAPE_TOLERANCE = 0.03


class Refresh(NamedTuple):
    hz: float
    steady_share: float
    """Of frames within a quarter of the usual interval."""


def measure_refresh(flip: Callable[[], float], warm_up: int = 30, frames: int = 120) -> Refresh:
    intervals = np.diff([flip() for _ in range(warm_up + frames + 1)][warm_up:])
    usual = np.sort(intervals)[frames // 2]
    steady = np.abs(intervals - usual) <= usual / 4
    return Refresh(float(1 / intervals[steady].mean()), float(steady.mean()))


def refresh_problems(refresh: Refresh, screen: Screen) -> list[str]:
    if abs(refresh.hz / screen.refresh_hz - 1) > _RATE_TOLERANCE:
        return [
            f"The screen flips {refresh.hz:.1f} times a second, but rig.toml has refresh_hz = "
            f"{screen.refresh_hz:g}. Correct refresh_hz or the screen's mode, and turn vertical sync on."
        ]
    if refresh.steady_share < 0.9:
        return [
            f"Only {refresh.steady_share:.0%} of frames come on time. Turn vertical sync on, and close other programs."
        ]
    return []


def geometry_problems(size_px: Sequence[int], screen: Screen) -> list[str]:
    if not screen.measured:
        return [
            "rig.toml has measured = false, so sizes in degrees are guesses. Measure width_cm, height_cm and "
            "distance_cm, enter them, and set measured = true."
        ]
    width_px, height_px = size_px
    if abs(width_px / height_px * screen.height_cm / screen.width_cm - 1) > _SHAPE_TOLERANCE:
        return [
            f"The screen has {width_px} x {height_px} pixels, which is not the shape of rig.toml's "
            f"{screen.width_cm:g} x {screen.height_cm:g} cm. Check the lengths, the screen's number and its mode."
        ]
    return []


def misfit_problem(items: Sequence[Item]) -> str:
    item = items[0]
    what = f"The text {item.text[:40]!r}" if isinstance(item, Text) else f"A {type(item.figure).__name__.lower()}"
    return f"{what} does not fit on the screen. Use smaller sizes under [look] in study.toml, or sit closer."
