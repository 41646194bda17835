"""The driver for ioHub's trackers, the mouse among them.

ioHub's server takes commands from anyone on a UDP port. Here its devices run in the driver's own process, and
that service is never started, so no port is opened.
"""

import math
import time
from pathlib import Path
from typing import Any

from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.sheet import read_text

_MOUSE = {
    "eyetracker.hw.mouse.EyeTracker": {"runtime_settings": {"sampling_rate": 100}, "device_timer": {"interval": 0.001}}
}
# ioHub's `status` is 0 with good data. With two eyes it has 20 for a lost left eye, plus 2 for a lost right eye.
_EYES = {0: ("left_", "right_"), 2: ("left_",), 20: ("right_",)}


class IohubDriver:
    def __init__(self, link: Any, screen: int, file: str | None) -> None:
        from psychopy import logging
        from psychopy.iohub.devices import Computer

        logging.console.setLevel(logging.ERROR)
        Computer.is_iohub_process = True
        import gevent
        from psychopy.iohub.constants import EventConstants
        from psychopy.iohub.server import ioServer

        ((kind, settings),) = (_read(Path(file)) if file else _MOUSE).items()
        display = {"device_number": screen, "reporting_unit_type": "norm", "psychopy_monitor_name": "ruleshift"}
        devices: list[dict[str, Any]] = [{"Display": display | {"override_using_psycho_settings": False}}]
        devices += [{"Mouse": {}}] * (".mouse." in kind)
        self._server = ioServer(".", {"monitor_devices": [*devices, {kind: settings | {"stream_events": True}}]})
        if (tracker := self._server.deviceDict.get("EyeTracker")) is None:
            raise RuleshiftError(f"ioHub could not start {kind}; its reason is printed above")
        tracker.setConnectionState(True)
        tracker.setRecordingState(True)
        gevent.spawn(self._server.pumpMsgTasklet, 0.001)  # on Windows, the mouse's hook needs a message loop
        for monitor in self._server.deviceMonitors:
            monitor.start()
        self._link, self._tracker, self._now, self._yield = link, tracker, Computer.getTime, gevent.sleep
        self._class_of, self._type_at = EventConstants.getClass, 4

    def begin(self, stem: str, geometry: list[float], earlier: list[str]) -> None:
        self._link.send("begun")

    def poll(self) -> None:
        self._yield(0.0005)  # ioHub polls its devices in greenlets
        samples, lead_s = [], time.perf_counter() - self._now()
        for values in self._tracker.getEvents():
            if (kind := self._class_of(values[self._type_at])).__name__.endswith("SampleEvent"):
                event = dict(zip(kind.CLASS_ATTRIBUTE_NAMES, values, strict=False))
                self._link.tell("eye", {21: "left", 22: "right"}.get(event.get("eye", 0), "cyclopean"))
                samples.append([event["time"] + lead_s, *gaze_of(event)])
        if samples:
            self._link.send("samples", samples)

    def close(self) -> None:
        self._server.shutdown()


def gaze_of(event: dict[str, Any]) -> list[float]:
    """x, y and the pupil, as means over the eyes that were seen. ioHub's `norm` runs from -1 to 1."""
    eyes = _EYES.get(event["status"], ()) if "left_gaze_x" in event else [""] * (event["status"] == 0)
    fields = (("gaze_x", 0.5), ("gaze_y", 0.5), ("pupil_measure1", 1))
    return [sum(event[eye + name] for eye in eyes) * scale / len(eyes) if eyes else math.nan for name, scale in fields]


def _read(path: Path) -> dict[str, dict[str, Any]]:
    import yaml

    found = yaml.safe_load(read_text(path))
    if not (isinstance(found, dict) and len(found) == 1 and str(*found).endswith("EyeTracker")):
        raise RuleshiftError(f"{path} should have one entry, such as eyetracker.hw.tobii.EyeTracker, with its settings")
    return {kind: settings or {} for kind, settings in found.items()}
