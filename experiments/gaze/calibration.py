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
_SHOWN_S = 1.5  # a target's time, at the automatic pace
_SETTLED_S = 0.5  # the end of that time, in which gaze is measured
_TRIES = 4  # of a target, at the automatic pace
_GAP_S = 0.3
_TARGET_DEG = 0.7
_OUTDATED = 3  # a calibration is out of date if its error is so many times the new one's
_LEAVING_LIMIT_S = 10  # for an EyeLink to leave its set-up


class _Failed(Exception):
    """A calibration cannot be finished. The message says why."""


def targets(reach_deg: float) -> list[Picture]:
    """The nine targets in their order: the centre first, and never two neighbours in a row."""
    grid = list(product((-reach_deg, 0.0, reach_deg), repeat=2))
    return [Picture(Target(), _TARGET_DEG, *grid[index]) for index in (4, 0, 5, 6, 2, 7, 1, 8, 3)]


class Calibration:
    """Fits the eye's mapping. An EyeLink calibrates itself on our targets instead, so that its own file is true too."""

    def __init__(
        self, display: FrameDisplay, eye: Eye, settings: Gaze, tracker: Tracker, page: Scene, reward: Reward | None
    ) -> None:
        self.eye = eye
        self._display = display
        self._settings = settings
        self._page = page
        self._on_host = tracker.model == "eyelink"
        self._max_shift_deg = tracker.max_recentre_deg
        self._rewards = reward
        self._targets = targets(settings.calibration_deg)
        self._places = [(target.x_deg, target.y_deg) for target in self._targets]
        self._earlier_shifts: list[Place] = []
        self.stage: tuple[str, str] | None = None
        """While it runs: the stage's name, and what the experimenter can do. `{calibrate}` stands for that key."""

    def run(self, cancelled: Callable[[], bool]) -> str | None:
        """Calibrate, then validate on fresh fixations. Returns the problem, if there is one.

        `cancelled` tells whether to give up, as when the calibration key has been pressed since it was last asked.
        """
        self._cancelled = cancelled
        self.stage = ("Starting the tracker", "{calibrate} cancels that.")
        try:
            return self.eye.connect(cancelled) or self._calibrate_and_validate()
        finally:
            self.stage = None
            self.eye.note_what_is_recorded()
            self._display.relax()

    def recentre(self) -> None:
        """Take the present gaze for the cross's place."""
        act = self.eye.journal.act
        shows_cross = self._display.epochs and self._display.epochs[-1].name == "fixation"
        raw = self.eye.resting(_ACCEPTED_S, self._display.now_s)
        if not shows_cross or not raw:
            act("recentre_refused", say="Not recentred: the cross must be shown, and the eye seen.")
            return
        as_calibrated = self.eye.mapping._replace(shift_deg=(0, 0))
        x, y = as_calibrated(*raw)
        distance = math.hypot(x, y)
        if distance > self._max_shift_deg:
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
        x, y = self._earlier_shifts.pop() if self._earlier_shifts else (0, 0)
        self._shift("recentre_undone", x, y)

    def _shift(self, action: str, x: float, y: float) -> None:
        self.eye.mapping = self.eye.mapping._replace(shift_deg=(x, y))
        self.eye.journal.act(action, f"x={x:.3f} y={y:.3f}", f"Gaze is now shifted by {x:+.2f}°, {y:+.2f}° in all.")

    def _calibrate_and_validate(self) -> str | None:
        self._display.page(self._page)
        before = self.eye.mapping
        geometry = self.eye.mapping.geometry
        try:
            if self._on_host:
                self._follow_host()
                before = Mapping(geometry)  # the host has replaced its calibration, so ours corrects nothing
                self.eye.mapping = before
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
        journal = self.eye.journal
        limit = self._settings.max_error_deg
        errors = self._errors(self.eye.mapping, seen)
        mean = round(fmean(errors), 3)
        result = {
            "time_s": round(self._display.now_s, 3),
            "mean_error_deg": mean,
            "errors_deg": errors,
            "targets_deg": self._places,
            "weights": self.eye.mapping.weights,
        }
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
        """Show each target, and return where the tracker put the gaze on it."""
        paced = self._settings.pace == "experimenter"
        how = "Space accepts each target, Backspace goes back one," if paced else "It goes by itself,"
        self._begin(stage, stage.capitalize(), how + " and {calibrate} cancels it.")
        seen: list[Place] = []
        while len(seen) < len(self._targets):
            scene = self._announce(self._targets[len(seen)])
            raw = self._accepted(scene) if paced else self._settled(scene)
            if raw:
                seen.append(raw)
                self._reward()
            elif seen:  # the experimenter goes back by one target
                seen.pop()
            self._show_gap()
        return seen

    def _show_gap(self) -> None:
        """A blank between targets, which lasts until the pump has begun the reward."""
        for _ in self._display.frames(self._announce(None), PAGE_LIMIT_S):
            shown_s = self._display.now_s + self._display.frame_s - self._display.epochs[-1].onset_s
            reward_waits = self._rewards and self._rewards.is_backed_up
            if shown_s > _GAP_S - self._display.frame_s / 2 and not reward_waits:
                return

    def _accepted(self, scene: Scene) -> Place | None:
        """The gaze at the moment of the experimenter's Space, or None for Backspace."""
        for presses in self._display.frames(scene, PAGE_LIMIT_S):
            self._fail_if_interrupted()
            for key, time_s in presses:
                if key == "backspace":
                    return None
                if key == "space" and time_s - _ACCEPTED_S >= self._display.epochs[-1].onset_s:
                    raw = self.eye.resting(_ACCEPTED_S, time_s)
                    if raw:
                        return raw
                    self.eye.journal.act("target_refused", say="Not accepted: the eye was not seen.")
        raise _Failed("no target was accepted for an hour")

    def _settled(self, scene: Scene) -> Place:
        """The gaze at the end of a target's time."""
        for _ in range(_TRIES):
            for _ in self._display.frames(scene, _SHOWN_S):
                self._fail_if_interrupted()
            raw = self.eye.resting(_SETTLED_S, self._display.now_s)
            if raw:
                return raw
        raise _Failed("the eye was not seen")

    def _follow_host(self) -> None:
        """Show the targets that the tracker asks for, and pass it our keys, until its set-up is left."""
        tracker = self.eye.tracker
        geometry = self.eye.mapping.geometry
        x_px, y_px = geometry.point(self._settings.calibration_deg, self._settings.calibration_deg)
        shares_of_the_screen = [min(1, 2 * abs(x_px) / geometry.width_px), min(1, 2 * abs(y_px) / geometry.height_px)]
        how = "C calibrates, Space accepts a target or the result, and {calibrate} ends it."
        self._begin("calibration", "Tracker set-up", how)
        tracker.latest.pop("set_up", None)  # the driver sends this when the set-up is over
        tracker.send("set_up", shares_of_the_screen, self._settings.pace == "automatic")
        deadline_s = self._display.now_s + PAGE_LIMIT_S
        self.eye.expect_silence = True
        try:
            while "set_up" not in tracker.latest:
                deadline_s = self._show_hosts_target(deadline_s)
        finally:
            self.eye.expect_silence = False

    def _show_hosts_target(self, deadline_s: float) -> float:
        """Show the host's present target, or a blank, until that changes. Cancelling brings the deadline forward."""
        tracker = self.eye.tracker
        asked_for = tracker.latest.get("target")
        target = None
        if asked_for:
            to_degrees = Mapping(self.eye.mapping.geometry)
            target = Picture(Target(), _TARGET_DEG, *to_degrees(*asked_for))
        self._display.prepare([target] if target else [])
        for presses in self._display.frames(self._announce(target), PAGE_LIMIT_S):
            for key, _ in presses:
                tracker.send("key", key)
                if key == "space" and target:
                    self._reward()
            if self._cancelled():
                tracker.send("leave_set_up")
                deadline_s = min(deadline_s, self._display.now_s + _LEAVING_LIMIT_S)
            if tracker.error or self._display.now_s > deadline_s:
                raise _Failed(tracker.error or "the tracker has not left its set-up")
            if "set_up" in tracker.latest or tracker.latest.get("target") != asked_for:
                break
        return deadline_s

    def _reward(self) -> None:
        if self._rewards:
            self._rewards.give_for_target()

    def _announce(self, target: Picture | None) -> Scene:
        """Log a target, or a blank, for the live page, and return its scene."""
        if target is None:
            self.eye.journal.act("target")
            return Scene("calibration")
        self.eye.journal.act("target", f"x={target.x_deg:.2f} y={target.y_deg:.2f}")
        return Scene("calibration", (target,))

    def _fail_if_interrupted(self) -> None:
        is_cancelled = self._cancelled()
        if self.eye.silent:
            raise _Failed("the tracker is lost")
        if is_cancelled:
            raise _Failed("it was cancelled")
