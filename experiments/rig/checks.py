"""Whether the rig would give right data. Each problem says how to put it right."""

import math
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Screen
from ruleshift.experiments.config.settings import Timing
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.gaze.holds import LONGEST_STEP_S, Place
from ruleshift.experiments.study.folder import Study
from ruleshift.stimuli.geometry import Geometry
from ruleshift.stimuli.scene import Item, Patch, Text
from ruleshift.stimuli.shapes import Target

_RATE_TOLERANCE = 0.02
_LEAST_STEADY_SHARE = 0.9
_SHAPE_TOLERANCE = 0.03
_WIDEST_DEG = 45
_LISTEN_S = 1.0
_BYTES_A_SESSION = 5e6
_BYTES_A_TRIAL = 1000
_GAZE_BYTES_A_SECOND = 30_000  # at 1,000 Hz


class Finding(NamedTuple):
    """The result of one check.

    Parameters
    ----------
    topic : str
        What was checked, such as "screen" or "tracker".
    status : {"ok", "warning", "failed"}
        A failure keeps a real session from starting.
    message : str
        What was found and, for a problem, how to put it right.
    """

    topic: str
    status: Literal["ok", "warning", "failed"]
    message: str


def judge(topic: str, problems: Sequence[str], otherwise: str) -> list[Finding]:
    """A failure for each problem or, if there is none, one good finding with the message `otherwise`."""
    if not problems:
        return [Finding(topic, "ok", otherwise)]
    return [Finding(topic, "failed", problem) for problem in problems]


class Refresh(NamedTuple):
    hz: float
    steady_share: float
    """The share of frames that last within a quarter of the usual interval."""
    jitter_s: float
    """The SD of all intervals."""


def measure_refresh(flip: Callable[[], float], warm_up: int = 30, frames: int = 120) -> Refresh:
    flip_times_s = [flip() for _ in range(warm_up + frames + 1)]
    intervals = np.diff(flip_times_s[warm_up:])
    usual = np.sort(intervals)[frames // 2]
    steady = np.abs(intervals - usual) <= usual / 4
    return Refresh(float(1 / intervals[steady].mean()), float(steady.mean()), float(intervals.std()))


def refresh_problems(refresh: Refresh, screen: Screen) -> list[str]:
    if abs(refresh.hz / screen.refresh_hz - 1) > _RATE_TOLERANCE:
        return [
            f"The screen flips {refresh.hz:.1f} times a second, but rig.toml has refresh_hz = "
            f"{screen.refresh_hz:g}. Correct refresh_hz or the screen's mode, and turn vertical sync on."
        ]
    if refresh.steady_share < _LEAST_STEADY_SHARE:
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


def stimuli(misfits: Sequence[Item]) -> Finding:
    """`misfits` are the items that reach past the screen's edge. The first is named."""
    if not misfits:
        return Finding("stimuli", "ok", "All fit.")
    item = misfits[0]
    fix = "smaller sizes under [look]"
    if isinstance(item, Text):
        what = f"The text {item.text[:40]!r}"
    elif isinstance(item, Patch):
        what = "A patch"
        fix = "a smaller size_cm"
    else:
        what = f"A {type(item.figure).__name__.lower()}"
        if isinstance(item.figure, Target):
            fix = "a smaller calibration_deg"
    return Finding("stimuli", "failed", f"{what} does not fit on the screen. Use {fix}, or sit closer.")


def widest_windows_deg(places: Sequence[Place], cross_deg: float) -> tuple[float, float]:
    """The largest side of the options' windows, and then of the cross's, at which no two windows overlap."""
    between_options = min((_square_distance(*pair) for pair in combinations(places, 2)), default=_WIDEST_DEG)
    from_the_cross = min((_square_distance(place, (0, 0)) for place in places), default=_WIDEST_DEG)
    for_options = max(min(between_options, 2 * from_the_cross - cross_deg), 0)
    return for_options, 2 * from_the_cross - for_options


def _square_distance(first: Place, second: Place) -> float:
    """The side of two equal, upright squares around these places that just touch."""
    return max(abs(first[0] - second[0]), abs(first[1] - second[1]))


def gaze_windows(study: Study, places: Sequence[Place]) -> Finding:
    topic = "gaze windows"
    if not places:
        return Finding(topic, "failed", "This script's screens have no options to look at. Give them `places`.")
    window_deg = study.settings.gaze.window_deg
    widest_deg, _ = widest_windows_deg(places, study.settings.gaze.fixation_window_deg)
    if window_deg > widest_deg + 1e-9:
        advice = f"Set window_deg to {widest_deg:g} or less, spread the options, or narrow fixation_window_deg."
        return Finding(topic, "failed", f"They overlap each other or the cross's. {advice}")
    screen = study.rig.screen
    # No window is open yet, so centimetres stand in for pixels.
    geometry = Geometry(screen.width_cm, screen.height_cm, screen.width_cm, screen.distance_cm)
    if not all(geometry.holds(geometry.box(*place, window_deg)) for place in places):
        advice = "where trackers are less exact. Use a smaller window_deg or eccentricity_deg, or sit closer."
        return Finding(topic, "warning", f"They reach past the screen's edge, {advice}")
    return Finding(topic, "ok", f"{len(places)} of {window_deg:g}°, on the screen and apart.")


def disk(study: Study) -> Finding:
    try:
        tempfile.TemporaryFile(dir=study.folder).close()
    except OSError as error:
        problem = f"Cannot write in {study.folder} ({error.strerror}). Get the right to, or move it."
        return Finding("disk", "failed", problem)
    settings = study.settings
    bytes_a_trial: float = _BYTES_A_TRIAL
    if settings.uses_gaze:
        bytes_a_trial += _longest_trial_s(settings.timing) * _GAZE_BYTES_A_SECOND
    needed = _BYTES_A_SESSION + (settings.practice_trials + study.planned_trials) * bytes_a_trial
    free = shutil.disk_usage(study.folder).free
    facts = f"{free / 1e6:,.0f} MB are free, and a session can take {needed / 1e6:,.0f} MB."
    if free < needed:
        return Finding("disk", "failed", f"{facts} Free some space, or move the study.")
    return Finding("disk", "ok", facts)


def _longest_trial_s(timing: Timing) -> float:
    return sum(max(_seconds_in(value)) for value in timing.model_dump().values())


def _seconds_in(setting: object) -> list[float]:
    """The durations in a setting of [timing], where a task may have a list to draw from. Anything else counts as 0."""
    values = setting if isinstance(setting, list) else [setting]
    return [value for value in values if isinstance(value, int | float)] or [0]


def reward_problems(study: Study) -> list[str]:
    amounts = study.settings.reward
    pump = study.rig.pump
    if pump.device == "none":
        return ["There is no pump. Describe it under [pump] in rig.toml, or set the amounts under [reward] to 0."]
    if not pump.ml_per_s:
        return ["The pump's flow is unknown. Enter a guess as ml_per_s, and measure it with `check --rewards 20`."]
    largest_ml = max(amounts.correct_ml, amounts.manual_ml, amounts.calibration_ml)
    if largest_ml > pump.largest_ml:
        return [
            f"A reward of {largest_ml:g} ml would flow for {largest_ml / pump.ml_per_s:.3g} s, and longest_pulse_s is "
            f"{pump.longest_pulse_s:g}. Correct ml_per_s or the amounts under [reward], or raise that limit in "
            "rig.toml if the animal can drink for so long."
        ]
    return []


def reward_timing(study: Study) -> list[Finding]:
    """A warning if the loop would wait for the pump, which makes the interval longer after a correct answer."""
    timing = study.settings.timing
    free_s = timing.feedback_s + min(_seconds_in(getattr(timing, "iti_s", 0)))
    flow_s = study.settings.reward.correct_ml / study.rig.pump.ml_per_s
    if flow_s <= free_s:
        return []
    message = (
        f"A correct answer's reward flows for {flow_s:.3g} s, so the next trial will wait about {flow_s - free_s:.2g} "
        "s for it. To avoid that, give less, or lengthen feedback_s."
    )
    return [Finding("reward", "warning", message)]


def shadowed_controls(study: Study) -> list[Finding]:
    """A warning for each control that the experimenter cannot do without, if its key is also an answer."""
    if study.settings.response != "keyboard":
        return []
    needed = ["pause", "reward"] if study.settings.reward.in_use else ["pause"]
    findings = []
    for control in needed:
        key = study.rig.controls.in_use[control]
        if key in study.settings.keys.names:
            message = f"{key} is an answer, so it will not {control}. Change [controls] in rig.toml."
            findings.append(Finding("controls", "warning", message))
    return findings


def listen_to(tracker: DeviceProcess) -> Finding:
    """Take a second of samples, and raise if holds could not be judged on them."""
    tracker.take()
    time.sleep(_LISTEN_S)
    samples = []
    for kind, content in tracker.take():
        if kind == "samples":
            samples += content
    if len(samples) < 2 * _LISTEN_S / LONGEST_STEP_S:
        raise RuleshiftError(tracker.error or f"it sent {len(samples)} samples in a second")
    times_s = [time_s for time_s, *_ in samples]
    age_s = time.perf_counter() - times_s[-1]
    if not -0.01 < age_s < 0.25:
        raise RuleshiftError(f"its newest sample is stamped {age_s:.3g} s ago, so its clock cannot be trusted")
    seen_share = np.mean([not math.isnan(x) for _, x, *_ in samples])
    rate_hz = (len(samples) - 1) / (times_s[-1] - times_s[0])
    return Finding("tracker", "ok", f"{rate_hz:.0f} samples a second, with the eye in {seen_share:.0%} of them.")
