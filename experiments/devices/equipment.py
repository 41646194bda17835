"""Opening the tracker, the pump and the senders of event codes, and joining them to a display."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ruleshift.experiments.devices import checks
from ruleshift.experiments.devices.checks import Finding
from ruleshift.experiments.devices.codes import Senders
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.study import Study
from ruleshift.participants.errors import RuleshiftError

_FETCH_LIMIT_S = 900.0
_TRACKER_FIXES = {
    "eyelink": "Check that its host is on and connected, and the address under [tracker] in rig.toml.",
    "iohub": "Check that its own software runs, that its PsychoPy plugin is installed, and its iohub_file.",
    "mouse": "It needs PsychoPy and a screen.",
}


@dataclass
class Equipment:
    """What the study needs, and could be opened."""

    tracker: DeviceProcess | None = None
    pump: PumpProcess | None = None
    senders: Senders | None = None


@contextmanager
def open_equipment(study: Study, findings: list[Finding], say: Callable[[str], None]) -> Iterator[Equipment]:
    """What cannot be opened becomes a failed finding."""
    equipment, rig = Equipment(), study.rig

    @contextmanager
    def checking(topic: str, fix: str) -> Iterator[None]:
        try:
            yield
        except (RuleshiftError, OSError) as error:
            findings.append(Finding(topic, "failed", f"It does not work: {error}. {fix}"))

    with ExitStack() as stack:
        if study.settings.uses_gaze:
            with checking("tracker", _TRACKER_FIXES[rig.tracker.model]):
                stack.callback(_close_tracker, tracker := _tracker(study), say)
                tracker.wait_for("ready")
                findings.append(checks.listen_to(tracker))
                equipment.tracker = tracker
            if rig.tracker.model == "mouse":
                findings.append(
                    Finding("tracker", "failed", "It is the mouse. Name yours under [tracker] in rig.toml.")
                )
        if study.settings.reward.in_use and (problems := checks.reward_problems(study)):
            optional = (
                rig.pump.device == "none" and study.settings.response == "keyboard"
            )  # an animal's task, tried out
            findings.append(Finding("reward", "warning" if optional else "failed", problems[0]))
        elif study.settings.reward.in_use:
            with checking("reward", "Check its cable, your right to use the port, and [pump] in rig.toml."):
                stack.callback(_close_pump, pump := PumpProcess(rig.pump), say)
                pump.wait_for("ready")
                findings.append(Finding("reward", "ok", f"The pump on {rig.pump.port} is off."))
                findings += checks.reward_timing(study)
                equipment.pump = pump
        if ways := [rig.codes.port] * (rig.codes.device != "none") + ["LSL"] * (rig.codes.lsl != "off"):
            with checking("event codes", "Check the cable, your right to use the port, and [codes] in rig.toml."):
                equipment.senders = Senders(rig.codes)
                stack.callback(equipment.senders.close)
                if equipment.senders.error:
                    raise RuleshiftError(equipment.senders.error)
                findings.append(Finding("event codes", "ok", f"They go to {' and '.join(ways)}."))
        yield equipment


def _close_pump(pump: PumpProcess, say: Callable[[str], None]) -> None:
    pump.close()
    if pump.not_off:
        say(f"THE PUMP MAY STILL BE RUNNING. Turn it off by hand. It could not be reached: {pump.not_off}.")


def _tracker(study: Study) -> DeviceProcess:
    tracker, package = study.rig.tracker, "ruleshift.experiments.gaze"
    if tracker.model == "eyelink":
        return DeviceProcess(f"{package}.eyelink:EyeLinkDriver", address=tracker.address)
    if tracker.model == "iohub" and not tracker.iohub_file:
        raise RuleshiftError("iohub_file is empty")
    file = str(study.folder / tracker.iohub_file) if tracker.model == "iohub" else None
    return DeviceProcess(f"{package}.iohub:IohubDriver", screen=study.rig.screen.number, file=file)


def _close_tracker(tracker: DeviceProcess, say: Callable[[str], None]) -> None:
    if not (files := tracker.latest.get("files")):
        tracker.close()
        return
    say("Fetching the tracker's file.")
    tracker.close(_FETCH_LIMIT_S)
    for file in files:
        if not file.exists():
            say(f"{file.name} was not fetched ({tracker.error}). It is on the host as {file.name[-12:].upper()}.")
