"""Opening the tracker, the pump and the senders of event codes."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Codes
from ruleshift.experiments.devices.codes import Senders
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.gaze.plugins import read_choice
from ruleshift.experiments.rig import checks
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.study.folder import Study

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
    with ExitStack() as stack:
        yield Equipment(
            _open_tracker(study, findings, stack, say) if study.settings.uses_gaze else None,
            _open_pump(study, findings, stack, say) if study.settings.reward.in_use else None,
            _open_senders(study.rig.codes, findings, stack),
        )


def _open_tracker(
    study: Study, findings: list[Finding], stack: ExitStack, say: Callable[[str], None]
) -> DeviceProcess | None:
    model = study.rig.tracker.model
    try:
        tracker = _start_tracker(study)
    except (RuleshiftError, OSError) as error:
        findings.append(Finding("tracker", "failed", f"It cannot be used: {error}."))
        return None
    stack.callback(_close_tracker, tracker, say)
    try:
        tracker.wait_for("ready")
        findings.append(checks.listen_to(tracker))
    except RuleshiftError as error:
        findings.append(_broken("tracker", error, _TRACKER_FIXES[model]))
        return None
    if model == "mouse":
        findings.append(Finding("tracker", "failed", "It is the mouse. Name yours under [tracker] in rig.toml."))
    return tracker


def _open_pump(
    study: Study, findings: list[Finding], stack: ExitStack, say: Callable[[str], None]
) -> PumpProcess | None:
    settings = study.rig.pump
    if problems := checks.reward_problems(study):
        by_a_person = study.settings.species == "human" and study.settings.response == "keyboard"
        is_tried_by_a_person = by_a_person and settings.device == "none"
        findings.append(Finding("reward", "warning" if is_tried_by_a_person else "failed", problems[0]))
        return None
    pump = PumpProcess(settings)
    stack.callback(_close_pump, pump, say)
    try:
        pump.wait_for("ready")
    except RuleshiftError as error:
        findings.append(
            _broken("reward", error, "Check its cable, your right to use the port, and [pump] in rig.toml.")
        )
        return None
    kind, state = ("New Era pump", "has stopped") if settings.is_new_era else ("switched pump", "has been sent `off`")
    findings.append(Finding("reward", "ok", f"The {kind} on {settings.port} {state}."))
    findings += checks.reward_timing(study)
    return pump


def _open_senders(settings: Codes, findings: list[Finding], stack: ExitStack) -> Senders | None:
    """Senders whose port has failed are kept, since a pilot goes on and the port may come back."""
    ways = [] if settings.device == "none" else [settings.port]
    if settings.lsl != "off":
        ways.append("LSL")
    if not ways:
        return None
    fix = "Check the cable, your right to use the port, and [codes] in rig.toml."
    try:
        senders = Senders(settings)
    except (RuleshiftError, OSError) as error:
        findings.append(_broken("event codes", error, fix))
        return None
    stack.callback(senders.close)
    if senders.error:
        findings.append(_broken("event codes", senders.error, fix))
    else:
        findings.append(Finding("event codes", "ok", f"They go to {' and '.join(ways)}."))
    return senders


def _broken(topic: str, error: object, fix: str) -> Finding:
    return Finding(topic, "failed", f"It does not work: {error}. {fix}")


def _close_pump(pump: PumpProcess, say: Callable[[str], None]) -> None:
    pump.close()
    if pump.not_off:
        say(f"THE PUMP MAY STILL BE RUNNING. Turn it off by hand. It could not be reached: {pump.not_off}.")


def _start_tracker(study: Study) -> DeviceProcess:
    tracker, package = study.rig.tracker, "ruleshift.experiments.gaze"
    if tracker.model == "eyelink":
        return DeviceProcess(f"{package}.eyelink:EyeLinkDriver", address=tracker.address)
    file = None
    if tracker.model == "iohub":
        if not tracker.iohub_file:
            raise RuleshiftError("iohub_file in rig.toml is empty")
        file = str(study.folder / tracker.iohub_file)
        read_choice(Path(file))  # which refuses a tracker that would give wrong data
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
