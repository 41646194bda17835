"""Checking a study's settings and its rig before anyone sits down."""

import time
from os import PathLike

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.devices import Stopped
from ruleshift.experiments.devices.codes import CODES, Senders
from ruleshift.experiments.launch import to_stderr
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.rig.equipment import Equipment
from ruleshift.experiments.rig.opening import open_rig
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Rig
from ruleshift.experiments.study.folder import Changes, Study, load_study
from ruleshift.participants.registry.enrolment import Enrolment
from ruleshift.stimuli.scene import Scene

MAX_REWARDS = 200
_KEY_LIMIT_S = 5.0


def check(
    folder: str | PathLike[str],
    participant: str | None = None,
    *,
    changes: Changes | None = None,
    rig: str | PathLike[str] | None = None,
    rewards: int = 0,
) -> list[Finding]:
    """Make the checks that a session starts with, try the keyboard, and send each event code once.

    A real session starts only if no finding has failed. `participant` adds their own settings. `rewards` gives
    that many, so that their volume can be measured.
    """
    if not 0 <= rewards <= MAX_REWARDS:
        raise RuleshiftError(f"rewards is {rewards}; expected 0 to {MAX_REWARDS}.")
    try:
        study = load_study(folder, changes, participant=participant, rig=rig)
        _check_registry(study, participant)
    except RuleshiftError as error:
        return [Finding("settings", "failed", line) for line in str(error).splitlines()]
    findings = [Finding("settings", "ok", "The study's, the rig's and the registry's are valid.")]
    screens = SCRIPTS[study.task.name].screens(study.settings)
    prompt = screens.page("check", "Press the space bar, to try the keyboard.")
    try:
        with open_rig(study, screens, findings, to_stderr) as (opened, equipment):
            findings.append(_try_keyboard(opened, prompt))
            if equipment.senders and not equipment.senders.error:
                _send_codes(equipment.senders)
            findings += _give(study, opened, equipment, rewards) if rewards else []
    except (RuleshiftError, OSError) as error:
        findings.append(Finding("rig", "failed", str(error)))
    except Stopped:
        findings.append(Finding("rig", "failed", "The check was stopped. Run it again."))
    return findings


def _check_registry(study: Study, participant: str | None) -> None:
    enrolment = Enrolment(study.folder, study.cells)
    if participant:
        enrolment.check(participant, "real")
    enrolment.places("real")
    registry = enrolment.registry
    for name, entry in registry.entries.items():
        registry.excluded_sessions(name)
        if entry.get("settings"):
            load_study(study.folder, participant=name)


def _try_keyboard(rig: Rig, prompt: Scene) -> Finding:
    rig.display.page(prompt, _KEY_LIMIT_S)
    if rig.display.now_s < rig.display.epochs[-1].onset_s + _KEY_LIMIT_S - 0.1:
        return Finding("keyboard", "ok", "The space bar was heard.")
    advice = "If you pressed it, check the keyboard; on macOS, allow the terminal under Input Monitoring."
    return Finding("keyboard", "warning", f"The space bar was not heard in {_KEY_LIMIT_S:g} s. {advice}")


def _send_codes(senders: Senders) -> None:
    for code in CODES.values():
        for level in (code, 0):
            senders.send(level)
            time.sleep(0.02)
    if senders.error:
        raise RuleshiftError(f"The event codes could not be sent: {senders.error}.")


def _give(study: Study, rig: Rig, equipment: Equipment, rewards: int) -> list[Finding]:
    ml, pump = study.settings.reward.correct_ml, study.rig.pump
    if not (equipment.pump and ml):
        return [Finding("reward", "failed", "No reward was given. That needs a working pump, and correct_ml above 0.")]
    for given in range(rewards):
        equipment.pump.give(ml)
        while equipment.pump.latest.pop("flowed", None) is None:
            rig.display.show(Scene("check"), 0.05)
            equipment.pump.take()
            if equipment.pump.error:
                return [Finding("reward", "failed", f"The pump failed after {given} rewards: {equipment.pump.error}.")]
        rig.display.show(Scene("check"), pump.rest_s)
    if pump.is_new_era:
        advice = "If you collected another amount, correct the syringe's diameter on the pump."
    else:
        advice = f"If you collected V ml, set ml_per_s to V / {rewards * ml / pump.ml_per_s:.4g}."
    return [Finding("reward", "ok", f"{rewards} x {ml:g} ml should make {rewards * ml:g} ml. {advice}")]
