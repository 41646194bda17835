"""Telling the live page what the session is doing, and what the experimenter should do."""

from collections.abc import Mapping

from ruleshift.experiments.devices import Epoch
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.devices.reward import Reward
from ruleshift.experiments.gaze.calibration import Calibration
from ruleshift.experiments.rig.controls import Operator
from ruleshift.experiments.rig.faults import FaultWatch
from ruleshift.participants.sessions.epochs import END_EPOCH
from ruleshift.participants.sessions.live_state import BEAT_S, LiveState, StateWriter, phase_of

_LOOK_S = 0.1  # between looks for a change, besides one at each epoch's onset


class Announcer(Instrument):
    """Keeps the session's live state up to date. `keys` has the name of the key for each of the session's controls."""

    def __init__(
        self,
        display: FrameDisplay,
        keys: Mapping[str, str],
        operator: Operator,
        watch: FaultWatch,
        reward: Reward | None,
        calibration: Calibration | None,
    ) -> None:
        self._display = display
        self._keys = keys
        self._operator = operator
        self._watch = watch
        self._reward = reward
        self._calibration = calibration
        self._epoch = ""
        self._next_look_s = 0.0
        self._last_written: LiveState | None = None

    def start(self) -> None:
        self._writer = StateWriter(self.journal.log.path)
        self._display.on_flip.append(self._flipped)

    def finish(self) -> None:
        self._display.on_flip.remove(self._flipped)
        self._writer.close()

    def _flipped(self, epoch: Epoch | None) -> None:
        if epoch:
            self._epoch = epoch.name
        elif self._display.now_s < self._next_look_s:
            return
        if self._epoch == END_EPOCH:
            return
        self._next_look_s = self._display.now_s + _LOOK_S
        state = self._state()
        if self._is_worth_writing(state):
            self._last_written = state
            self._writer.write(state)

    def _is_worth_writing(self, state: LiveState) -> bool:
        """A state is written when it changes, and also so often that the page knows that the session lives."""
        last = self._last_written
        if last is None:
            return True
        has_changed = state._replace(time_s=last.time_s) != last
        return has_changed or state.time_s > last.time_s + BEAT_S - 2 * _LOOK_S

    def _state(self) -> LiveState:
        phase, prompt = self._phase_and_prompt()
        alerts = self._watch.alerts
        if self._operator.calibration_problem:
            alerts.append(self._operator.calibration_problem)
        reward = self._reward.figures if self._reward else {}
        prompt = prompt.format_map(self._keys)
        return LiveState(self._display.now_s, phase, prompt, alerts, self.journal.known, reward, dict(self._keys))

    def _phase_and_prompt(self) -> tuple[str, str]:
        operator = self._operator
        phase = phase_of(self._epoch, practice=self.journal.known.get("phase") == "practice")
        if self._display.waits_for == "space":
            return phase, "Space goes on."
        if self._display.waits_for == "reply":
            return phase, "Enter ends the reply."
        if self._calibration and self._calibration.stage:
            return self._calibration.stage
        if self._epoch == "pause":
            if any(fault.holds for fault in self._watch.faults.values()):
                return phase, "The session waits for the device named in the alert."
            if operator.calibration_problem:
                return phase, "{calibrate} calibrates again, and {pause} goes on."
            return phase, "{pause} goes on."
        if operator.paused:
            return phase, "It pauses after this attempt. {pause} cancels that."
        if operator.will_calibrate:
            return phase, "Calibration follows this attempt."
        return phase, ""
