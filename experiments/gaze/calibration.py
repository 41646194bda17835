"""Nine-point calibration and validation, and recentring."""

import math
from collections.abc import Callable
from itertools import product
from statistics import fmean

from ruleshift.experiments.config.rig_settings import Tracker
from ruleshift.experiments.config.settings import Gaze
from ruleshift.experiments.devices.display import PAGE_LIMIT_S, FrameDisplay
from ruleshift.experiments.devices.reward import Reward
from ruleshift.experiments.gaze.eye import Eye
from ruleshift.experiments.gaze.holds import Place
from ruleshift.experiments.gaze.mapping import Mapping
from ruleshift.stimuli.scene import Picture, Scene
from ruleshift.stimuli.shapes import Target

_ACCEPTED_S = 0.2  # of gaze before a key press
_SHOWN_S, _SETTLED_S = 1.5, 0.5  # at the automatic pace: a target's time, and the end of it that counts
_TRIES = 4  # of a target, at the automatic pace
_GAP_S = 0.3
_TARGET_DEG = 0.7
_OUTDATED = 3  # times the new calibration's error


class _Failed(Exception):
    pass


def targets(reach_deg: float) -> list[Picture]:
    """The centre first, and never two neighbours in a row."""
    grid = list(product((-reach_deg, 0.0, reach_deg), repeat=2))
    return [Picture(Target(), _TARGET_DEG, *grid[index]) for index in (4, 0, 5, 6, 2, 7, 1, 8, 3)]


class Calibration:
    """An EyeLink calibrates itself on our targets, so that its own file has true gaze too."""

    def __init__(
        self, display: FrameDisplay, eye: Eye, settings: Gaze, tracker: Tracker, page: Scene, reward: Reward | None
    ) -> None:
        self.eye, self._display, self._settings, self._page = eye, display, settings, page
        self._on_host, self._max_shift_deg = tracker.model == "eyelink", tracker.max_recentre_deg
        self._rewards, self._targets = reward, targets(settings.calibration_deg)
        self._places = [(target.x_deg, target.y_deg) for target in self._targets]
        self._earlier_shifts: list[Place] = []
        self.stage: tuple[str, str] | None = None
        """While it runs: the stage's name, and what the experimenter can do. `{calibrate}` stands for that key."""

    def run(self, cancelled: Callable[[], bool]) -> str | None:
        """Calibrate, then validate on fresh fixations. Returns the problem, if there is one.

        `cancelled` tells whether to give up, as when the calibration key has been pressed since it was last asked.
        """
        self._cancelled, self.stage = cancelled, ("Starting the tracker", "{calibrate} cancels that.")
        try:
            return self.eye.connect(cancelled) or self._calibrate_and_validate()
        finally:
            self.stage = None
            self.eye.note_what_is_recorded()
            self._display.relax()

    def recentre(self) -> None:
        """Take the present gaze for the cross's place."""
        act = self.eye.journal.act
        on_cross = self._display.epochs and self._display.epochs[-1].name == "fixation"
        if not (raw := self.eye.resting(_ACCEPTED_S, self._display.now_s) if on_cross else None):
            act("recentre_refused", say="Not recentred: the cross must be shown, and the eye seen.")
            return
        x, y = self.eye.mapping._replace(shift_deg=(0, 0))(*raw)
        if (distance := math.hypot(x, y)) > self._max_shift_deg:
            say = (
                f"Not recentred: by the calibration, gaze is {distance:.1f}° from the cross, and max_recentre_deg is "
                f"{self._max_shift_deg:g}. If the eye was on the cross, calibrate again."
            )
            act("recentre_refused", f"x={-x:.3f} y={-y:.3f}", say)
            return
        self._earlier_shifts.append(self.eye.mapping.shift_deg)
        self._shift("recentre", -x, -y)

    def undo_recentre(self) -> None:
        """Go back by one recentring. The last step leads to the calibration as it was."""
        if not self._earlier_shifts and self.eye.mapping.shift_deg == (0, 0):
            self.eye.journal.say("There is no recentring to undo.")
            return
        self._shift("recentre_undone", *(self._earlier_shifts.pop() if self._earlier_shifts else (0, 0)))

    def _shift(self, action: str, x: float, y: float) -> None:
        self.eye.mapping = self.eye.mapping._replace(shift_deg=(x, y))
        self.eye.journal.act(action, f"x={x:.3f} y={y:.3f}", f"Gaze is now shifted by {x:+.2f}°, {y:+.2f}° in all.")

    def _calibrate_and_validate(self) -> str | None:
        self._display.page(self._page)
        before, geometry = self.eye.mapping, self.eye.mapping.geometry
        try:
            if self._on_host:
                self._follow_host()
                self.eye.mapping = before = Mapping(geometry)
            else:
                self.eye.mapping = Mapping.fit(geometry, self._collect("calibration"), self._places)
            seen = self._collect("validation")
        except _Failed as failure:
            self.eye.mapping = before
            return f"The calibration was not finished: {failure}."
        finally:
            self._announce(None)
        return self._judge(seen, before)

    def _judge(self, seen: list[Place], before: Mapping) -> str | None:
        """Keep the new calibration, unless it fails and the one `before` was better. A host has replaced its own."""
        journal, limit = self.eye.journal, self._settings.max_error_deg
        errors = self._errors(self.eye.mapping, seen)
        mean = round(fmean(errors), 3)
        result = {"time_s": round(self._display.now_s, 3), "mean_error_deg": mean, "errors_deg": errors}
        result |= {"targets_deg": self._places, "weights": self.eye.mapping.weights}
        say = f"Validation: {mean:.2f}° on average, and {max(errors):.2f}° at worst."
        problem = f"The mean error of {mean:.2f}° is above max_error_deg, {limit:g}°."

        earlier = journal.log.record.get("calibrations", [])
        mean_before = fmean(self._errors(before, seen))
        # Poor fixations make any calibration look bad, so the earlier one keeps the error of its own validation.
        # But if it is far worse than the new one on these very fixations, the head or the camera has moved.
        if earlier and mean_before < _OUTDATED * mean:
            mean_before = earlier[-1]["mean_error_deg"]
        if mean > limit and mean > mean_before and not self._on_host:
            self.eye.mapping = before
            journal.act("calibration_rejected", mean, say)
            journal.log.note(rejected_calibrations=[*journal.log.record.get("rejected_calibrations", []), result])
            kept = "The calibration before" if earlier else "The tracker's own calibration"
            return f"{problem} {kept}, with {mean_before:.2f}°, stays in force."
        self._earlier_shifts.clear()
        journal.act("validation_error_deg", mean, say)
        journal.log.note(calibrations=[*earlier, result])
        return f"{problem} This calibration is in force." if mean > limit else None

    def _errors(self, mapping: Mapping, seen: list[Place]) -> list[float]:
        return [round(math.dist(mapping(*raw), place), 3) for raw, place in zip(seen, self._places, strict=True)]

    def _begin(self, action: str, name: str, how: str) -> None:
        self.stage = name, how
        self.eye.journal.act(action, say=f"{name}. {how.format(calibrate='the calibration key')}")

    def _collect(self, stage: str) -> list[Place]:
        paced = self._settings.pace == "experimenter"
        how = "Space accepts each target, Backspace goes back one," if paced else "It goes by itself,"
        self._begin(stage, stage.capitalize(), how + " and {calibrate} cancels it.")
        seen: list[Place] = []
        while len(seen) < len(self._targets):
            scene = self._announce(self._targets[len(seen)])
            if raw := self._accepted(scene) if paced else self._settled(scene):
                seen.append(raw)
                self._reward()
            else:
                del seen[-1:]
            self._show_gap()
        return seen

    def _show_gap(self) -> None:
        """A blank between targets, which lasts until the pump has begun the reward."""
        for _ in self._display.frames(self._announce(None), PAGE_LIMIT_S):
            shown_s = self._display.now_s + self._display.frame_s - self._display.epochs[-1].onset_s
            if shown_s > _GAP_S - self._display.frame_s / 2 and not (self._rewards and self._rewards.is_backed_up):
                return

    def _accepted(self, scene: Scene) -> Place | None:
        for presses in self._display.frames(scene, PAGE_LIMIT_S):
            self._go_on()
            for key, time_s in presses:
                if key == "backspace":
                    return None
                if key == "space" and time_s - _ACCEPTED_S >= self._display.epochs[-1].onset_s:
                    if raw := self.eye.resting(_ACCEPTED_S, time_s):
                        return raw
                    self.eye.journal.act("target_refused", say="Not accepted: the eye was not seen.")
        raise _Failed("no target was accepted for an hour")

    def _settled(self, scene: Scene) -> Place:
        for _ in range(_TRIES):
            for _ in self._display.frames(scene, _SHOWN_S):
                self._go_on()
            if raw := self.eye.resting(_SETTLED_S, self._display.now_s):
                return raw
        raise _Failed("the eye was not seen")

    def _follow_host(self) -> None:
        """Show the targets that the tracker asks for, and pass it our keys, until its set-up is left."""
        eye, geometry, reach = self.eye, self.eye.mapping.geometry, self._settings.calibration_deg
        area = [min(1, 2 * abs(px) / size) for px, size in zip(geometry.point(reach, reach), geometry, strict=False)]
        how = "C calibrates, Space accepts a target or the result, and {calibrate} ends it."
        self._begin("calibration", "Tracker set-up", how)
        news = eye.tracker.latest
        news.pop("set_up", None)
        eye.tracker.send("set_up", area, self._settings.pace == "automatic")
        eye.expect_silence, deadline_s = True, self._display.now_s + PAGE_LIMIT_S
        try:
            while "set_up" not in news:
                shown = news.get("target")
                target = shown and Picture(Target(), _TARGET_DEG, *Mapping(geometry)(*shown))
                self._display.prepare([target] if target else [])
                for presses in self._display.frames(self._announce(target), PAGE_LIMIT_S):
                    for key, _ in presses:
                        eye.tracker.send("key", key)
                        if key == "space" and target:
                            self._reward()
                    if self._cancelled():
                        eye.tracker.send("leave_set_up")
                        deadline_s = min(deadline_s, self._display.now_s + 10)
                    if eye.tracker.error or self._display.now_s > deadline_s:
                        raise _Failed(eye.tracker.error or "the tracker has not left its set-up")
                    if "set_up" in news or news.get("target") != shown:
                        break
        finally:
            eye.expect_silence = False

    def _reward(self) -> None:
        if self._rewards:
            self._rewards.give_for_target()

    def _announce(self, target: Picture | None) -> Scene:
        self.eye.journal.act("target", target and f"x={target.x_deg:.2f} y={target.y_deg:.2f}")
        return Scene("calibration", (target,) if target else ())

    def _go_on(self) -> None:
        if self._cancelled() or self.eye.silent:
            raise _Failed("the tracker is lost" if self.eye.silent else "it was cancelled")
