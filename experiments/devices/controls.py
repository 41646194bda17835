"""The experimenter's keys: pause, reward, calibrate, recentre and adjust. Each use is logged."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

from ruleshift.experiments.devices import Stopped
from ruleshift.experiments.devices.display import PAGE_LIMIT_S, FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.devices.reward import Reward
from ruleshift.experiments.gaze.calibration import Calibration
from ruleshift.experiments.rig_settings import Controls
from ruleshift.stimuli.scene import Scene


@dataclass
class Dial:
    """A setting that can change during a session, by `step`, from one step up to `most`."""

    name: str
    step: float
    most: float


class Operator(Instrument):
    """A pause, a calibration and a changed setting all wait for the attempt to end, so that none spoils a trial."""

    def __init__(
        self,
        display: FrameDisplay,
        keys: Controls,
        answer_keys: Sequence[str],
        dials: Sequence[Dial],
        values: dict[str, float],
        watched: Sequence[Instrument],
        reward: Reward | None,
        calibration: Calibration | None,
        by_gaze: bool,
    ) -> None:
        self._display, self._keys, self._watched = display, keys, watched
        self._reward, self._calibration, self._by_gaze = reward, calibration, by_gaze
        self._values, self._wanted = values, {dial.name: values[dial.name] for dial in dials}
        self._dials = cycle([*dials, None])
        self._dial: Dial | None = None
        self._paused = self._calibrate = False
        self._answer_keys, self._paused_for = answer_keys, ""

    def start(self) -> None:
        for row in self.journal.earlier_actions:
            if row["action"] in self._wanted:
                self._wanted[row["action"]] = float(row["value"])
        self._display.on_key.append(self._pressed)

    def finish(self) -> None:
        self._display.on_key.remove(self._pressed)

    def get_ready(self) -> None:
        self._calibrate = self._calibration is not None
        self.before_attempt()

    def before_attempt(self) -> None:
        while True:
            if faults := [fault for instrument in self._watched if (fault := instrument.fault())]:
                self._pause("fault", " ".join(faults), f"{' '.join(faults)} {self._keys.pause.upper()} tries again.")
            if self._calibrate and self._calibration:
                self._run(self._calibration)
            elif self._held:
                self._wait()
                for instrument in self._watched if faults else ():
                    instrument.repair()
            else:
                break
        self._values.update(self._wanted)

    @property
    def _held(self) -> bool:
        return self._paused or bool(self._by_gaze and self._calibration and self._calibration.eye.silent)

    def _wait(self) -> None:
        for _ in self._display.frames(Scene("pause"), PAGE_LIMIT_S):
            self._display.relax()
            if self._calibrate or not self._held:
                return
        raise Stopped("unattended")

    def _run(self, calibration: Calibration) -> None:
        def pressed() -> bool:
            was, self._calibrate = self._calibrate, False
            return was

        pressed()
        if problem := calibration.run(pressed):
            choices = f"{self._keys.calibrate.upper()} calibrates again, and {self._keys.pause.upper()} goes on."
            self._pause("calibration_failed", problem, f"{problem} {choices}")
        elif self._paused and self._paused_for == "calibration_failed":
            self._pressed(self._keys.pause)

    def _pause(self, action: str, value: str, say: str) -> None:
        self.journal.act(action, value, say)
        if not self._paused:
            self._pressed(self._keys.pause)
            self._paused_for = action

    def _pressed(self, key: str) -> None:
        keys, act = self._keys, self.journal.act
        if key in self._answer_keys:
            return
        if key == keys.pause:
            self._paused, self._paused_for = not self._paused, ""
            act("pause" if self._paused else "continue", say="Paused." if self._paused else "Going on.")
        elif key == keys.reward and self._reward:
            self._reward.give("manual_reward")
        elif key == keys.calibrate and self._calibration:
            self._calibrate = True
        elif key == keys.recentre and self._calibration:
            self._calibration.recentre()
        elif key == keys.adjust and self._wanted:
            self._dial = next(self._dials)
            name = self._dial and self._dial.name
            act("adjusting", name, f"Adjusting {name}, now {self._wanted[name]:g}." if name else "Adjusting nothing.")
        elif key in (keys.less, keys.more) and (dial := self._dial):
            value = round(self._wanted[dial.name] + (dial.step if key == keys.more else -dial.step), 6)
            if value > 0 and (value <= dial.most or key == keys.less):
                self._wanted[dial.name], self.journal.log.record["adjusted"] = value, True
            act(
                dial.name, self._wanted[dial.name], f"{dial.name} is {self._wanted[dial.name]:g} from the next attempt."
            )
