"""The live view of gaze: where the eye is, and where it should be."""

import re
from typing import NamedTuple

from ruleshift.analysis.live.feeds import Feed
from ruleshift.participants.sessions.gaze import Sample, latest_gaze
from ruleshift.participants.sessions.reading_back import Row

_TRACE_S = 1.0
_TRACE_POINTS = 120
_MARGIN_DEG = 1.0


class Window(NamedTuple):
    x_deg: float
    y_deg: float
    side_deg: float


class GazeView:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._adjusted: dict[str, float] = {}
        self._tracker_lost = False
        self.target_deg: tuple[float, ...] = ()
        """The x and y of the calibration target, while one is shown."""
        self.error_deg: float | None = None
        """The mean validation error of the calibration in force."""

    def add_action(self, row: Row) -> None:
        action = row["action"]
        if action in ("window_deg", "fixation_window_deg"):
            self._adjusted[action] = float(row["value"])
        elif action == "validation_error_deg":
            self.error_deg = float(row["value"])
        elif action == "target":
            self.target_deg = tuple(float(number) for number in re.findall(r"=(\S+)", row["value"]))
        elif action in ("tracker_lost", "tracker_back"):
            self._tracker_lost = action == "tracker_lost"
        elif action == "resumed":
            self.target_deg = ()
            self._tracker_lost = False

    @property
    def in_use(self) -> bool:
        return "gaze_places_deg" in self._feed.record

    @property
    def windows(self) -> list[Window]:
        """That of the cross, and then each option's."""
        settings = self._feed.record["settings"]["gaze"] | self._adjusted
        options = [Window(x, y, settings["window_deg"]) for x, y in self._feed.record["gaze_places_deg"]]
        return [Window(0, 0, settings["fixation_window_deg"]), *options]

    @property
    def reach_deg(self) -> float:
        """How far from the centre the picture goes, to hold every window and calibration target."""
        edges = [max(abs(window.x_deg), abs(window.y_deg)) + window.side_deg / 2 for window in self.windows]
        return float(max(self._feed.record["settings"]["gaze"]["calibration_deg"], *edges)) + _MARGIN_DEG

    @property
    def trace(self) -> list[Sample]:
        """The last second of gaze, thinned, and ending with the latest sample."""
        if self._tracker_lost or not self._feed.gaze_file:
            return []
        samples = latest_gaze(self._feed.gaze_file, _TRACE_S, self._feed.now_s)
        step = 1 + len(samples) // _TRACE_POINTS
        return samples[::-step][::-1]
