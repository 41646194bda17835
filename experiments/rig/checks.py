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
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.gaze.holds import LONGEST_STEP_S, Place
from ruleshift.experiments.study.folder import Study
from ruleshift.stimuli.geometry import Geometry
from ruleshift.stimuli.scene import Item, Picture, Text

_RATE_TOLERANCE = 0.02
_SHAPE_TOLERANCE = 0.03
_LISTEN_S = 1.0
_GAZE_BYTES_A_SECOND = 30_000  # at 1,000 Hz


class Finding(NamedTuple):
    topic: str
    status: Literal["ok", "warning", "failed"]
    message: str


def judge(topic: str, problems: Sequence[str], otherwise: str) -> list[Finding]:
    return [Finding(topic, "failed", problem) for problem in problems] or [Finding(topic, "ok", otherwise)]


class Refresh(NamedTuple):
    hz: float
    steady_share: float
    """Of frames within a quarter of the usual interval."""
    jitter_s: float
    """The SD of all intervals."""


def measure_refresh(flip: Callable[[], float], warm_up: int = 30, frames: int = 120) -> Refresh:
    intervals = np.diff([flip() for _ in range(warm_up + frames + 1)][warm_up:])
    usual = np.sort(intervals)[frames // 2]
    steady = np.abs(intervals - usual) <= usual / 4
    return Refresh(float(1 / intervals[steady].mean()), float(steady.mean()), float(intervals.std()))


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
    kind = type(item.figure if isinstance(item, Picture) else item).__name__.lower()
    what = f"The text {item.text[:40]!r}" if isinstance(item, Text) else f"A {kind}"
    where = {"target": "a smaller calibration_deg", "patch": "a smaller size_cm"}.get(
        kind, "smaller sizes under [look]"
    )
    return f"{what} does not fit on the screen. Use {where}, or sit closer."


def widest_windows_deg(places: Sequence[Place], cross_deg: float) -> tuple[float, float]:
    """The largest sides of the options' windows, and then of the cross's, at which none overlap."""
    apart = min((max(abs(a[0] - b[0]), abs(a[1] - b[1])) for a, b in combinations(places, 2)), default=45)
    across = 2 * min((max(abs(x), abs(y)) for x, y in places), default=45)
    return (widest := max(min(apart, across - cross_deg), 0)), across - widest


def gaze_windows(study: Study, places: Sequence[Place]) -> list[Finding]:
    size, screen, topic = study.settings.gaze.window_deg, study.rig.screen, "gaze windows"
    if not places:
        return [Finding(topic, "failed", "This script's screens have no options to look at. Give them `places`.")]
    if size > (widest := widest_windows_deg(places, study.settings.gaze.fixation_window_deg)[0]) + 1e-9:
        advice = f"Set window_deg to {widest:g} or less, spread the options, or narrow fixation_window_deg."
        return [Finding(topic, "failed", f"They overlap each other or the cross's. {advice}")]
    geometry = Geometry(screen.width_cm, screen.height_cm, screen.width_cm, screen.distance_cm)
    if not all(geometry.holds(geometry.box(*place, size)) for place in places):
        advice = "where trackers are less exact. Use a smaller window_deg or eccentricity_deg, or sit closer."
        return [Finding(topic, "warning", f"They reach past the screen's edge, {advice}")]
    return [Finding(topic, "ok", f"{len(places)} of {size:g}°, on the screen and apart.")]


def disk(study: Study) -> list[Finding]:
    settings = study.settings
    trials = settings.practice_trials + study.planned_trials
    trial_s = sum(seconds or 0 for seconds in settings.timing.model_dump().values())
    needed = 5e6 + trials * (1000 + settings.uses_gaze * trial_s * _GAZE_BYTES_A_SECOND)
    try:
        tempfile.TemporaryFile(dir=study.folder).close()
    except OSError as error:
        return judge("disk", [f"Cannot write in {study.folder} ({error.strerror}). Get the right to, or move it."], "")
    free = shutil.disk_usage(study.folder).free
    facts = f"{free / 1e6:,.0f} MB are free, and a session can take {needed / 1e6:,.0f} MB."
    return judge("disk", [f"{facts} Free some space, or move the study."] * (free < needed), facts)


def reward_problems(study: Study) -> list[str]:
    amounts, pump = study.settings.reward, study.rig.pump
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
    timing = study.settings.timing.model_dump()
    free_s = timing["feedback_s"] + timing.get("iti_s", 0)
    flow_s = study.settings.reward.correct_ml / study.rig.pump.ml_per_s
    if flow_s <= free_s:
        return []
    message = (
        f"A correct answer's reward flows for {flow_s:.3g} s, so the next trial will wait about {flow_s - free_s:.2g} "
        "s for it. To avoid that, give less, or lengthen feedback_s."
    )
    return [Finding("reward", "warning", message)]


def shadowed_controls(study: Study) -> list[Finding]:
    answers = study.settings.keys.names if study.settings.response == "keyboard" else []
    return [
        Finding("controls", "warning", f"{key} is an answer, so it will not {control}. Change [controls] in rig.toml.")
        for control, key in study.rig.controls.in_use.items()
        if key in answers and (control == "pause" or (control == "reward" and study.settings.reward.in_use))
    ]


def listen_to(tracker: DeviceProcess) -> Finding:
    """Raises if holds could not be judged on what the tracker sends."""
    tracker.take()
    time.sleep(_LISTEN_S)
    samples = [sample for kind, content in tracker.take() if kind == "samples" for sample in content]
    if len(samples) < 2 * _LISTEN_S / LONGEST_STEP_S:
        raise RuleshiftError(tracker.error or f"it sent {len(samples)} samples in a second")
    if not -0.01 < (age_s := time.perf_counter() - samples[-1][0]) < 0.25:
        raise RuleshiftError(f"its newest sample is stamped {age_s:.3g} s ago, so its clock cannot be trusted")
    seen = np.mean([not math.isnan(sample[1]) for sample in samples])
    rate_hz = (len(samples) - 1) / (samples[-1][0] - samples[0][0])
    return Finding("tracker", "ok", f"{rate_hz:.0f} samples a second, with the eye in {seen:.0%} of them.")
