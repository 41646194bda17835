"""Opening the tracker, the pump and the senders of event codes."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.rig_settings import Codes
from ruleshift.experiments.devices.codes import Senders
from ruleshift.experiments.devices.process import DeviceProcess
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.gaze.trackers.eyelink_files import host_name
from ruleshift.experiments.gaze.trackers.models import MODELS
from ruleshift.experiments.rig import checks
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.study.folder import Study

_FETCH_LIMIT_S = 900.0


@dataclass
class Equipment:
    """The devices that the study needs, and that could be opened."""

    tracker: DeviceProcess | None = None
    pump: PumpProcess | None = None
    senders: Senders | None = None


@contextmanager
def open_equipment(study: Study, findings: list[Finding], say: Callable[[str], None]) -> Iterator[Equipment]:
    """Open the devices that the study needs. One that cannot be opened becomes a failed finding."""
    with ExitStack() as stack:
        equipment = Equipment()
        if study.settings.uses_gaze:
            equipment.tracker = _open_tracker(study, findings, stack, say)
        if study.settings.reward.in_use:
            equipment.pump = _open_pump(study, findings, stack, say)
        equipment.senders = _open_senders(study.rig.codes, findings, stack)
        yield equipment


def _open_tracker(
    study: Study, findings: list[Finding], stack: ExitStack, say: Callable[[str], None]
) -> DeviceProcess | None:
    model = study.rig.tracker.model
    try:
        tracker = MODELS[model].start(study.rig, study.folder)
    except (RuleshiftError, OSError) as error:
        findings.append(Finding("tracker", "failed", f"It cannot be used: {error}."))
        return None
    stack.callback(_close_tracker, tracker, say)
    try:
        tracker.wait_for("ready")
        findings.append(checks.listen_to(tracker))
    except RuleshiftError as error:
        findings.append(_broken("tracker", error, MODELS[model].advice))
        return None
    if model == "mouse":
        findings.append(Finding("tracker", "failed", "It is the mouse. Name yours under [tracker] in rig.toml."))
    return tracker


def _open_pump(
    study: Study, findings: list[Finding], stack: ExitStack, say: Callable[[str], None]
) -> PumpProcess | None:
    settings = study.rig.pump
    problems = checks.reward_problems(study)
    if problems:
        # A person who tries an animal's protocol by keyboard needs no pump.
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
    if settings.is_new_era:
        findings.append(Finding("reward", "ok", f"The New Era pump on {settings.port} has stopped."))
    else:
        findings.append(Finding("reward", "ok", f"The switched pump on {settings.port} has been sent `off`."))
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


def _close_tracker(tracker: DeviceProcess, say: Callable[[str], None]) -> None:
    files = tracker.latest.get("files")
    if not files:
        tracker.close()
        return
    say("Fetching the tracker's file.")
    tracker.close(_FETCH_LIMIT_S)
    for file in files:
        if not file.exists():
            say(f"{file.name} was not fetched ({tracker.error}). It is on the host as {host_name(file)}.")
