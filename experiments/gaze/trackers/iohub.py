"""The driver for ioHub's trackers, the mouse among them.

ioHub's server takes commands from anyone on a UDP port. Here its devices run in the driver's own process, and
that service is never started, so no port is opened.
"""

import math
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.gaze.trackers.plugins import MOUSE, PUPIL_CORE, Choice, read_choice
from ruleshift.experiments.gaze.trackers.pupil_core import CaptureListener, LostSamples

_MOUSE_SETTINGS = {"runtime_settings": {"sampling_rate": 100}, "device_timer": {"interval": 0.001}}
_TYPE_INDEX = 4  # where an ioHub event, which is a list, has its type
# ioHub's `status` is 0 with good data. With two eyes it has 20 for a lost left eye, plus 2 for a lost right eye.
_SEEN_BY_STATUS = {0: ("left", "right"), 2: ("left",), 20: ("right",)}
# These are values of ioHub's EyeTrackerConstants.
_EYE_NAMES = {21: "left", 22: "right"}
_PUPIL_DIAMETER_MM = 77


class IohubDriver:
    """Drives the tracker that the YAML `file` names, or else the mouse."""

    def __init__(self, link: Any, screen: int, file: str | None) -> None:
        # A refusal comes first, since a plugin connects to its tracker as soon as ioHub loads it.
        choice = read_choice(Path(file)) if file else Choice(MOUSE, "eyetracker.hw.mouse.EyeTracker", _MOUSE_SETTINGS)

        from psychopy import logging
        from psychopy.iohub.devices import Computer

        logging.console.setLevel(logging.ERROR)
        Computer.is_iohub_process = True
        import gevent
        from psychopy.iohub.constants import EventConstants
        from psychopy.iohub.server import ioServer

        self._server = ioServer(".", {"monitor_devices": _devices(choice, screen)})
        tracker = self._server.deviceDict.get("EyeTracker")
        if tracker is None:
            raise RuleshiftError(
                f"ioHub could not start {choice.iohub_name}, which needs the package {choice.plugin.package}"
            )
        tracker.setConnectionState(True)
        tracker.setRecordingState(True)
        gevent.spawn(self._server.pumpMsgTasklet, 0.001)  # on Windows, the mouse's hook needs a message loop
        for monitor in self._server.deviceMonitors:
            monitor.start()
        self._link = link
        self._tracker = tracker
        self._iohub_time = Computer.getTime
        self._let_iohub_run = gevent.sleep
        self._event_class = EventConstants.getClass
        self._is_mouse = choice.plugin is MOUSE
        self._eyes: set[str] = set()
        self._lost_samples = LostSamples()
        self._capture: CaptureListener | None = None
        if choice.plugin is PUPIL_CORE:
            self._capture = CaptureListener(tracker.getConfiguration()["runtime_settings"]["pupil_remote"])
            self._capture_lead_s = _lead_of(tracker.trackerSec, over=self._iohub_time)

    def begin(self, stem: str, geometry: list[float], earlier: list[str]) -> None:
        self._link.send("begun")

    def poll(self) -> None:
        self._let_iohub_run(0.001)  # it polls its devices in greenlets
        samples = []
        for values in self._tracker.getEvents():
            kind = self._event_class(values[_TYPE_INDEX])
            if kind.__name__.endswith("SampleEvent"):
                event = dict(zip(kind.CLASS_ATTRIBUTE_NAMES, values, strict=False))
                self._describe(event)
                samples.append([event["time"], *gaze_of(event)])
        if self._capture:
            measured_s = [time_s - self._capture_lead_s for time_s in self._capture.measured_s()]
            samples = self._lost_samples.fill(samples, measured_s)
        if samples:
            lead_s = _lead_of(time.perf_counter, over=self._iohub_time)
            self._link.send("samples", [[time_s + lead_s, *gaze] for time_s, *gaze in samples])

    def close(self) -> None:
        if self._capture:
            self._capture.close()
        self._server.shutdown()

    def _describe(self, event: dict[str, Any]) -> None:
        """Tell the pupil's unit, and whose gaze this is: one eye's, until the other has been seen too."""
        measure = event.get("left_pupil_measure1_type", event.get("pupil_measure1_type"))
        in_mm = measure == _PUPIL_DIAMETER_MM and not self._is_mouse  # the mouse's pupil is a made-up constant
        self._link.tell("pupil_unit", "mm" if in_mm else "arbitrary")
        self._eyes.update(_seen_eyes(event))
        if len(self._eyes) == 1:
            self._link.tell("eye", *self._eyes)
        elif self._eyes:
            self._link.tell("eye", "cyclopean")


def gaze_of(event: dict[str, Any]) -> list[float]:
    """x, y and the pupil, as means over the eyes that were seen."""
    prefixes = _seen_eyes(event).values()
    if not prefixes:
        return [math.nan] * 3
    x, y, pupil = (
        fmean(event[prefix + name] for prefix in prefixes) for name in ("gaze_x", "gaze_y", "pupil_measure1")
    )
    return [x / 2, y / 2, pupil]  # ioHub's `norm` runs from -1 to 1


def _seen_eyes(event: dict[str, Any]) -> dict[str, str]:
    """Each eye that a sample has good data for, and the prefix of that eye's fields."""
    if "left_gaze_x" in event:
        return {eye: f"{eye}_" for eye in _SEEN_BY_STATUS.get(event["status"], ())}
    if event["status"] == 0:
        return {_EYE_NAMES.get(event["eye"], "cyclopean"): ""}
    return {}


def _lead_of(clock: Callable[[], float], over: Callable[[], float]) -> float:
    """How far one clock is ahead of another. Of three readings, the one that was least interrupted counts."""
    readings = []
    for _ in range(3):
        before_s = over()
        now_s = clock()
        after_s = over()
        readings.append((after_s - before_s, now_s - (before_s + after_s) / 2))
    _, lead_s = min(readings)
    return lead_s


def _devices(choice: Choice, screen: int) -> list[dict[str, Any]]:
    display = {
        "device_number": screen,
        "reporting_unit_type": "norm",
        "psychopy_monitor_name": "ruleshift",
        "override_using_psycho_settings": False,
    }
    devices: list[dict[str, Any]] = [{"Display": display}]
    if choice.plugin is MOUSE:
        devices.append({"Mouse": {}})
    devices.append({choice.iohub_name: choice.settings | {"stream_events": True}})
    return devices
