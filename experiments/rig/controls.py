"""The experimenter's keys: pause, reward, calibrate, recentre and adjust. Each use is logged."""

from collections.abc import Callable, Mapping

from ruleshift.experiments.devices import Stopped
from ruleshift.experiments.devices.display import PAGE_LIMIT_S, FrameDisplay
from ruleshift.experiments.devices.instrument import Fault, Instrument
from ruleshift.experiments.devices.reward import Reward
from ruleshift.experiments.gaze.calibration import Calibration
from ruleshift.experiments.rig.dials import Dials
from ruleshift.experiments.rig.faults import FaultWatch
from ruleshift.stimuli.scene import Scene


class Operator(Instrument):
    """Decides when the next attempt may begin.

    A pause, a calibration and a changed setting all wait for the attempt to end, so that none spoils a trial.
    `keys` has the key of each control that this session has.
    """

    def __init__(
        self,
        display: FrameDisplay,
        keys: Mapping[str, str],
        watch: FaultWatch,
        dials: Dials,
        reward: Reward | None,
        calibration: Calibration | None,
    ) -> None:
        self._display = display
        self._watch = watch
        self._dials = dials
        self._reward = reward
        self._calibration = calibration
        self._controls = {key: control for control, key in keys.items()}
        self._pause_key = keys.get("pause", "the pause key").capitalize()
        self.paused = False
        self.will_calibrate = False
        self.calibration_problem: str | None = None
        """Why the latest calibration failed, until the experimenter calibrates again or goes on."""
        self._paused_by_calibration = False  # a failed calibration has paused the session, so a good one goes on
        self._paused_in_calibration = False  # the pause key was pressed during the calibration, which cancels it

    def start(self) -> None:
        self._display.on_key.append(self._pressed)
        self._watch.on_fault.append(self._failed)

    def finish(self) -> None:
        self._display.on_key.remove(self._pressed)

    def get_ready(self) -> None:
        self.will_calibrate = self._calibration is not None
        self.before_attempt()

    def before_attempt(self) -> None:
        while True:
            if self._calibration and self._can_calibrate():
                self._calibrate(self._calibration)
            elif self._is_held():
                self._wait("pause", lambda: self._is_held() and not self._can_calibrate())
            elif self._is_rewarding():
                self._wait("reward_wait", lambda: self._is_rewarding() and not self._is_held())
            else:
                break
        self._dials.apply()

    def after_last_attempt(self) -> None:
        if self._is_rewarding():
            self._wait("reward_wait", self._is_rewarding)

    def _is_held(self) -> bool:
        return self.paused or any(fault.holds for fault in self._watch.faults.values())

    def _is_rewarding(self) -> bool:
        return bool(self._reward and self._reward.is_busy)

    def _needs_repair(self) -> bool:
        return any(fault.pauses and fault.holds for fault in self._watch.faults.values())

    def _can_calibrate(self) -> bool:
        """A calibration waits while the pump is out, since the animal would work for nothing."""
        return self.will_calibrate and not self._needs_repair()

    def _wait(self, epoch: str, must_wait: Callable[[], bool]) -> None:
        """Show a blank epoch of this name for as long as `must_wait` says."""
        for _ in self._display.frames(Scene(epoch), PAGE_LIMIT_S):
            self._display.relax()
            if not must_wait():
                return
        raise Stopped("unattended")

    def _calibrate(self, calibration: Calibration) -> None:
        def is_cancelled() -> bool:
            was_pressed = self.will_calibrate  # during a calibration, its key cancels it
            self.will_calibrate = False
            return was_pressed or self._paused_in_calibration or self._needs_repair()

        self.will_calibrate = False
        self._paused_in_calibration = False
        self.calibration_problem = None  # the live page stops showing the last one while this calibration runs
        problem = calibration.run(is_cancelled)
        if problem:
            self.calibration_problem = problem
            self.journal.act("calibration_failed", problem, problem)
            if not self.paused:
                self._paused_by_calibration = True
            self._pause()
        elif self._paused_by_calibration:
            self._go_on()

    def _failed(self, fault: Fault) -> None:
        if self._reward and fault.closes_valve:
            self._reward.interrupt()
        if fault.pauses:
            self._paused_by_calibration = False
            self._pause()

    def _pause(self) -> None:
        if not self.paused:
            self.paused = True
            self.journal.act("pause", say=f"Paused. {self._pause_key} goes on.")

    def _go_on(self) -> None:
        if self.paused:
            self.journal.act("continue", say="Going on, once the pump works." if self._needs_repair() else "Going on.")
        self.paused = False
        self._paused_by_calibration = False
        self.calibration_problem = None
        self._watch.repair()

    def _pause_or_go_on(self) -> None:
        if self._reward:
            self._reward.interrupt()
        if self._calibration and self._calibration.stage:
            self._paused_in_calibration = True
            self._pause()
        elif self.paused or self._needs_repair():
            self._go_on()
        else:
            self._pause()

    def _pressed(self, key: str) -> None:
        control = self._controls.get(key)
        if control == "pause":
            self._pause_or_go_on()
        elif control == "reward" and self._reward:
            self._reward.give_by_hand()
        elif control == "calibrate":
            self.will_calibrate = True
        elif control == "recentre" and self._calibration:
            self._calibration.recentre()
        elif control == "undo_recentre" and self._calibration:
            self._calibration.undo_recentre()
        elif control == "adjust":
            self._dials.pick_next()
        elif control in ("less", "more"):
            self._dials.turn(up=control == "more")
