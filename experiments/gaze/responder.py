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

_ABORTS = {None: "no_fixation", "left": "broken_fixation", "lost": "track_lost"}


class GazeResponder(Instrument):
    """`places` has the centre of each option's window. `dials` has the settings that the experimenter can change."""

    columns = ("hold_end_s", "hold_s", "window_deg", "fixation_window_deg")

    def __init__(
        self, display: FrameDisplay, eye: Eye, places: Sequence[Place], settings: Gaze, dials: Mapping[str, float]
    ) -> None:
        self._display, self._eye, self._places, self._settings, self._dials = display, eye, places, settings, dials
        self._hold_end_s: float | None = None

    def begin(self, part: str) -> None:
        pass

    def fixate(self, scene: Scene, seconds: float) -> str | None:
        window_deg, limit_s = self._dials["fixation_window_deg"], self._settings.acquire_s
        if (holds := self._judge(scene, [(0, 0)], window_deg, seconds, limit_s, one_try=True)) is None:
            return "tracker_lost"
        return None if holds.held and not holds.broken else _ABORTS[holds.broken]

    def choose(self, scene: Scene, limit_s: float) -> Choice | str | None:
        """The response time ends when gaze enters the window that is then held."""
        if (
            holds := self._judge(scene, self._places, self._dials["window_deg"], self._dials["hold_s"], limit_s)
        ) is None:
            return "tracker_lost"
        if not holds.held:
            return None
        option, entered_s, complete_s = holds.held
        self._hold_end_s = round(complete_s, 5)
        return Choice(option, entered_s - self._display.epochs[-1].onset_s)

    def cells(self, row: Mapping[str, Any]) -> Mapping[str, object]:
        hold_end_s, self._hold_end_s = self._hold_end_s, None
        return {"hold_end_s": hold_end_s, **{name: self._dials[name] for name in self.columns[1:]}}

    def _judge(
        self,
        scene: Scene,
        places: Sequence[Place],
        window_deg: float,
        hold_s: float,
        limit_s: float,
        one_try: bool = False,
    ) -> Holds | None:
        """Show the scene until the samples have decided. None if they stop coming."""
        holds, blink_s = None, self._settings.blink_s
        for _ in self._display.frames(scene, limit_s + hold_s + 2 * (blink_s + SILENT_S)):
            holds = holds or Holds(places, window_deg, hold_s, blink_s, self._display.epochs[-1].onset_s, limit_s)
            for sample in self._eye.fresh:
                holds.see(sample)
            if holds.over or (one_try and holds.broken):
                return holds
            if self._eye.silent:
                break
        return None
