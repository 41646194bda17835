"""The messages by which EyeLink's Data Viewer finds trials, interest areas and trial variables."""

from collections.abc import Mapping, Sequence
from typing import Any

from ruleshift.experiments.devices import Epoch
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.gaze.eye import Eye
from ruleshift.experiments.gaze.holds import Place
from ruleshift.participants.sessions.epochs import END_EPOCH


class DataViewer(Instrument):
    """One of its trials is one attempt, from the cross to the end of the feedback and the interval."""

    def __init__(self, display: FrameDisplay, eye: Eye, places: Sequence[Place], dials: Mapping[str, float]) -> None:
        self._display = display
        self._eye = eye
        self._places = places
        self._dials = dials
        self._result_is_due = False

    def start(self) -> None:
        self._display.on_flip.append(self._flipped)

    def before_attempt(self) -> None:
        self.finish()
        texts = [f"TRIALID {self.journal.attempts + 1}"]
        texts.append(self._interest_area(1, "fixation", (0.0, 0.0), self._dials["fixation_window_deg"]))
        for option, place in enumerate(self._places, start=1):
            texts.append(self._interest_area(option + 1, f"option{option}", place, self._dials["window_deg"]))
        self._eye.tracker.send("messages", texts)

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        """The variables take a while to send. They go now, so that the next trial's start need not wait for them."""
        texts = []
        for name, value in row.items():
            word = "." if value is None else str(value).replace(" ", "_")
            texts.append(f"!V TRIAL_VAR {name} {word[:60]}")
        self._eye.tracker.send("messages", texts)
        self._result_is_due = True
        return {}

    def finish(self) -> None:
        if self._result_is_due:
            self._eye.tracker.send("messages", ["TRIAL_RESULT 0"])
            self._result_is_due = False

    def _interest_area(self, number: int, name: str, place: Place, size_deg: float) -> str:
        """Data Viewer counts pixels from the top left corner."""
        geometry = self._eye.mapping.geometry
        x, y, width, height = geometry.box(*place, size_deg)
        left = geometry.width_px / 2 + x - width / 2
        top = geometry.height_px / 2 - y - height / 2
        return f"!V IAREA RECTANGLE {number} {left:.0f} {top:.0f} {left + width:.0f} {top + height:.0f} {name}"

    def _flipped(self, epoch: Epoch | None) -> None:
        if epoch and epoch.name in ("pause", "calibration", "rest", END_EPOCH):
            self.finish()
        if epoch:
            self._eye.tracker.send("mark", epoch.name.upper(), epoch.onset_s - self._display.lead_s())
