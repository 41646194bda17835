"""Checking a study's settings and its rig before anyone sits down."""

import time
from os import PathLike

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.config.parsing import SettingsError
from ruleshift.experiments.devices import Stopped
from ruleshift.experiments.devices.codes import CODES, Senders
from ruleshift.experiments.devices.pump import PumpProcess
from ruleshift.experiments.launch import to_stderr
from ruleshift.experiments.rehearsal import rehearse
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.rig.opening import open_rig
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Rig
from ruleshift.experiments.session.resume import check_can_resume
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

    Parameters
    ----------
    folder : str or path
        The study's folder.
    participant : str, optional
        An ID. The check is made with this participant's settings in the registry.
    changes : mapping, optional
        Settings for this check only, as ``--set`` gives them.
    rig : str or path, optional
        A file to use in place of rig.toml.
    rewards : int
        How many rewards to give, from 0 to 200, so that their volume can be measured.

    Returns
    -------
    list of Finding
        Each has a ``topic``, a ``status`` ("ok", "warning" or "failed") and a ``message`` that names the fix. A real
        session starts only if none has failed.
    """
    if not 0 <= rewards <= MAX_REWARDS:
        raise RuleshiftError(f"rewards is {rewards}; expected 0 to {MAX_REWARDS}.")
    try:
        study = load_study(folder, changes, participant=participant, rig=rig)
        _check_registry(study, participant)
        script = SCRIPTS[study.task.name]
        check_can_resume(study.task)
        rehearse(study)
    except SettingsError as error:
        return [Finding("settings", "failed", problem) for problem in error.problems]
    except RuleshiftError as error:
        return [Finding("settings", "failed", str(error))]

    findings = [Finding("settings", "ok", "The study's, the rig's and the registry's are valid.")]
    screens = script.screens(study.settings)
    prompt = screens.page("check", "Press the space bar, to try the keyboard.")
    try:
        with open_rig(study, screens, findings, to_stderr) as (opened_rig, equipment):
            findings.append(_try_keyboard(opened_rig, prompt))
            if equipment.senders and not equipment.senders.error:
                _send_codes(equipment.senders)
            if rewards:
                findings.append(_give_rewards(study, opened_rig, equipment.pump, rewards))
    except (RuleshiftError, OSError) as error:
        findings.append(Finding("rig", "failed", str(error)))
    except Stopped:
        findings.append(Finding("rig", "failed", "The check was stopped. Run it again."))
    return findings


def _check_registry(study: Study, participant: str | None) -> None:
    """Read every cell of the registry that a session would read. A wrong one raises."""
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
    shown_s = rig.display.now_s - rig.display.epochs[-1].onset_s
    if shown_s < _KEY_LIMIT_S - 0.1:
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


def _give_rewards(study: Study, rig: Rig, pump: PumpProcess | None, rewards: int) -> Finding:
    ml = study.settings.reward.correct_ml
    settings = study.rig.pump
    if not pump or not ml:
        return Finding("reward", "failed", "No reward was given. That needs a working pump, and correct_ml above 0.")
    for given in range(rewards):
        pump.give(ml)
        while pump.latest.pop("flowed", None) is None:
            rig.display.show(Scene("check"), 0.05)
            pump.take()
            if pump.error:
                return Finding("reward", "failed", f"The pump failed after {given} rewards: {pump.error}.")
        rig.display.show(Scene("check"), settings.rest_s)
    if settings.is_new_era:
        advice = "If you collected another amount, correct the syringe's diameter on the pump."
    else:
        advice = f"If you collected V ml, set ml_per_s to V / {rewards * ml / settings.ml_per_s:.4g}."
    return Finding("reward", "ok", f"{rewards} x {ml:g} ml should make {rewards * ml:g} ml. {advice}")
