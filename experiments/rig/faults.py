"""Noticing, on every frame, which of the rig's faults have begun and which are over."""

from collections.abc import Callable, Mapping, Sequence

from ruleshift.experiments.devices import Epoch
from ruleshift.experiments.devices.display import FrameDisplay
from ruleshift.experiments.devices.instrument import Fault, Instrument
from ruleshift.participants.sessions.live_state import loss_alert


class FaultWatch(Instrument):
    """Asks the `watched` instruments for faults. `keys` names the experimenter's keys, for each fault's advice."""

    def __init__(self, display: FrameDisplay, watched: Sequence[Instrument], keys: Mapping[str, str]) -> None:
        self._display = display
        self._watched = watched
        self._keys = keys
        self.faults: dict[str, Fault] = {}
        """Those that last now, by device."""
        self.on_fault: list[Callable[[Fault], None]] = []
        """Called when a device that worked has failed."""

    def start(self) -> None:
        self._display.on_flip.append(self._flipped)

    def finish(self) -> None:
        self._display.on_flip.remove(self._flipped)

    @property
    def alerts(self) -> list[str]:
        return [self._alert(fault) for fault in self.faults.values()]

    def repair(self) -> None:
        for instrument in self._watched:
            if instrument.fault():
                instrument.repair()

    def _flipped(self, epoch: Epoch | None) -> None:
        before = self.faults
        self.faults = {}
        for instrument in self._watched:
            fault = instrument.fault()
            if fault:
                self.faults[fault.device] = fault
        for device in before.keys() - self.faults.keys():
            self._end(device)
        for device, fault in self.faults.items():
            if device not in before:
                self._begin(fault)
            elif fault.cause != before[device].cause:
                self.journal.say(self._alert(fault))
            elif fault != before[device]:
                self.journal.say(f"The {device}: {fault.advice.format_map(self._keys)}")

    def _begin(self, fault: Fault) -> None:
        if fault.device == "tracker":
            self.journal.act("tracker_lost", fault.cause, self._alert(fault))
        else:
            self.journal.act("fault", f"{fault.device}: {fault.cause}", self._alert(fault))
        for listener in self.on_fault:
            listener(fault)

    def _end(self, device: str) -> None:
        if device == "tracker":
            self.journal.act("tracker_back", say="The tracker is back.")
        else:
            self.journal.act("fault_over", device, f"The {device} is back.")

    def _alert(self, fault: Fault) -> str:
        return f"{loss_alert(fault.device, fault.cause)} {fault.advice.format_map(self._keys)}"


class Focus(Instrument):
    """Keys are heard whichever window has the focus, but typed replies reach only the one that has it."""

    def __init__(self, display: FrameDisplay) -> None:
        self._display = display

    def fault(self) -> Fault | None:
        if self._display.window.focused:
            return None
        advice = "What you type there can count as an answer or stop the session. Click on the task's window."
        return Fault("keyboard focus", "another program has it", advice, closes_valve=False)


class Disk(Instrument):
    """Tells the experimenter when the session's files have had to go to a rescue folder."""

    def fault(self) -> Fault | None:
        if not self.journal.log.rescued:
            return None
        advice = "The session goes on, and is saved in a rescue folder on this computer."
        return Fault("study's disk", "it cannot be written", advice, closes_valve=False)
