"""Answers by gaze."""

from collections.abc import Mapping, Sequence
from typing import Any

from ruleshift.experiments.config.settings import Gaze
from ruleshift.experiments.devices import Choice
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.gaze.eye import SILENT_S, Eye
from ruleshift.experiments.gaze.holds import Holds, Place
from ruleshift.stimuli.scene import Scene

_ADJUSTABLE = ("hold_s", "window_deg", "fixation_window_deg")


class GazeResponder(Instrument):
    """`places` has the centre of each option's window. `dials` has the settings that the experimenter can change."""

    columns = ("hold_end_s", *_ADJUSTABLE)

    def __init__(
        self, display: FrameDisplay, eye: Eye, places: Sequence[Place], settings: Gaze, dials: Mapping[str, float]
    ) -> None:
        self._display = display
        self._eye = eye
        self._places = places
        self._settings = settings
        self._dials = dials
        self._hold_end_s: float | None = None

    def begin(self, part: str) -> None:
        pass

    def fixate(self, scene: Scene, seconds: float) -> str | None:
        window_deg = self._dials["fixation_window_deg"]
        holds = self._judge(scene, [(0, 0)], window_deg, seconds, self._settings.acquire_s, one_try=True)
        if holds is None:
            return "tracker_lost"
        if holds.broken == "left":
            return "broken_fixation"
        if holds.broken == "lost":
            return "track_lost"
        return None if holds.held else "no_fixation"

    def choose(self, scene: Scene, limit_s: float) -> Choice | str | None:
        """The response time ends when gaze enters the window that is then held."""
        holds = self._judge(scene, self._places, self._dials["window_deg"], self._dials["hold_s"], limit_s)
        if holds is None:
            return "tracker_lost"
        if not holds.held:
            return None
        option, entered_s, complete_s = holds.held
        self._hold_end_s = round(complete_s, 5)
        return Choice(option, entered_s - self._display.epochs[-1].onset_s)

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        cells = {"hold_end_s": self._hold_end_s, **{name: self._dials[name] for name in _ADJUSTABLE}}
        self._hold_end_s = None
        return cells

    def _judge(
        self,
        scene: Scene,
        places: Sequence[Place],
        window_deg: float,
        hold_s: float,
        limit_s: float,
        one_try: bool = False,
    ) -> Holds | None:
        """Show the scene until the samples have decided. Return None if they stop coming."""
        blink_s = self._settings.blink_s
        holds = None
        for _ in self._display.frames(scene, limit_s + hold_s + 2 * (blink_s + SILENT_S)):
            if holds is None:  # the onset is known only after the first flip
                holds = Holds(places, window_deg, hold_s, blink_s, self._display.epochs[-1].onset_s, limit_s)
            for sample in self._eye.fresh:
                holds.see(sample)
            if holds.over or (one_try and holds.broken):
                return holds
            if self._eye.silent:
                break
        return None
