"""Running a participant's next session at the rig, or going on with an unfinished one."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.rig import dialog
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.rig.opening import need_psychopy, open_rig
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Script, Session
from ruleshift.experiments.session.provenance import check_same_kind, describe_script
from ruleshift.experiments.study.folder import Changes, Study, load_study
from ruleshift.experiments.study.status import counted_sessions
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.enrolment import Enrolment, locked_enrolment
from ruleshift.participants.registry.participants_csv import Registry
from ruleshift.participants.sessions.fluid import account_of_today, fits
from ruleshift.participants.sessions.log import SessionLog, close_session
from ruleshift.participants.sessions.records import Source, at_the_rig, is_finished, read_record, sessions_of
from ruleshift.participants.sessions.rescue import take_back


def to_stderr(text: str) -> None:
    with suppress(OSError):  # a closed terminal must not end the session before its log is closed
        print(text, file=sys.stderr)


def run(
    folder: str | PathLike[str],
    participant: str | None = None,
    *,
    pilot: bool = False,
    resume: bool | None = None,
    live: bool | None = None,
    changes: Changes | None = None,
    rig: str | PathLike[str] | None = None,
    script: Script | None = None,
    warn: Callable[[str], None] = to_stderr,
) -> SessionLog:
    """Run the participant's next session in PsychoPy, and return its closed log.

    Parameters
    ----------
    participant
        Without one, a dialog asks.
    pilot
        Starts on any rig, and takes no session number and no place in the allocation.
    resume
        If their last session is unfinished: True goes on with it, False closes it, and None asks.
    live
        Whether to serve the live page. By default, a session with gaze has it.
    changes, rig
        Settings for this session only, and a file to use in place of rig.toml.
    script
        Replaces the task's own.
    """
    study, ask = load_study(folder, changes, rig=rig), _ask_in_terminal
    if participant is None:
        need_psychopy()
        values = dialog.ask(
            f"{study.folder.resolve().name} ({study.settings.protocol})", {"Participant": "", "Pilot": pilot}
        )
        participant, pilot, ask = values["Participant"], values["Pilot"], _ask_in_dialog
    source: Source = "pilot" if pilot else "real"
    name = Enrolment(study.folder, study.cells).check(participant, source)
    _take_back(study, warn)
    with ExitStack() as stack:
        stack.enter_context(at_the_rig(study.folder, name))
        unfinished, resume = _unfinished(study, name, pilot, resume, ask)
        resumed = unfinished if resume else None
        study = load_study(folder, changes, participant=name, rig=rig, record=read_record(resumed) if resumed else None)
        if resumed:
            study = _under_the_present_cap(study, load_study(folder, changes, participant=name, rig=rig))
        _admit(study, Enrolment(study.folder, study.cells), name, source, resumed)  # refuse before a window opens
        _refuse_at_the_cap(study, name)
        script = script or SCRIPTS[study.task.name]
        if resumed:
            check_same_kind(read_record(resumed), describe_script(script, study.task.name))
        need_psychopy()
        if study.settings.uses_gaze if live is None else live:
            stack.enter_context(_live_page(study, name))
        screens, findings = script.screens(study.settings), list[Finding]()
        opened, equipment = stack.enter_context(open_rig(study, screens, findings, warn))
        _pass_verdict(findings, pilot, study.settings.uses_gaze and not equipment.tracker, warn)
        with locked_enrolment(study.folder, study.cells) as enrolment:
            entry = _admit(study, enrolment, name, source, resumed)
            if unfinished and not resumed:
                close_session(unfinished)
            _register(enrolment, [] if pilot else [entry], warn)
            session = Session(study, opened, entry, source, script, resumed)
        try:
            session.play(screens)
        finally:
            for path, copy in session.log.rescued.items():
                warn(
                    f"{path} could not be completed, and its whole content is in {copy}. Once the study can be "
                    "written again, `ruleshift status` on this computer takes it back."
                )
    return session.log


def _take_back(study: Study, warn: Callable[[str], None]) -> None:
    notes: list[str] = []
    take_back(study.folder, notes)
    for note in notes:
        warn(note)


def _register(enrolment: Enrolment, entries: list[Entry], warn: Callable[[str], None]) -> None:
    """A registry that cannot be written does not keep a participant waiting, since the record holds the same."""
    try:
        enrolment.save(entries)
    except RuleshiftError as error:
        warn(f"{error} The session's record keeps its conditions, and a later session will add them there.")


def _unfinished(
    study: Study, name: str, pilot: bool, resume: bool | None, ask: Callable[[str], bool]
) -> tuple[Path | None, bool]:
    """The participant's last session, if it waits to be resumed or closed, and whether to resume it."""
    log, record = [(None, {}), *sessions_of(study.folder, name, pilots=pilot).items()][-1]
    if record.get("session") in Registry(study.folder).excluded_sessions(name):
        record = {}
    if resume:
        if not record or record["ended"] in ("completed", "reward_cap"):
            kind = "pilot" if pilot else "session (for a pilot, add --pilot)"
            raise RuleshiftError(f"--resume: {name!r} has no unfinished {kind}.")
        return log, True
    if pilot or not record or is_finished(record) or record.get("closed"):
        return None, False
    how = record["ended"] or "killed"
    return log, resume is None and ask(
        f"Session {record['session']} of {name}, begun {record['started'][:10]}, is unfinished ({how})."
    )


def _ask_in_terminal(news: str) -> bool:
    answer = ""
    try:
        while answer not in ("r", "resume", "c", "close"):
            answer = input(f"{news} r(esume) it, or c(lose) it and start a new one? ").strip().lower()
    except (EOFError, OSError):
        raise RuleshiftError(f"{news} Add --resume to go on with it, or --close to start a new one.") from None
    return answer[0] == "r"


def _ask_in_dialog(news: str) -> bool:
    return dialog.ask(news, {"Now": ["Resume it", "Close it, and start a new one"]})["Now"] == "Resume it"


def _admit(study: Study, enrolment: Enrolment, name: str, source: Source, resumed: Path | None) -> Entry:
    enrolment.check(name, source)
    settings, done = study.settings, sum(map(is_finished, counted_sessions(enrolment.registry, name).values()))
    if resumed:
        entry = enrolment.entries.get(name) or {"participant": name, "species": settings.species, "source": source}
        return entry | read_record(resumed)["conditions"]
    if source == "real" and 0 < settings.sessions <= done:
        raise RuleshiftError(
            f"{name!r} has completed {done} of {settings.sessions} sessions. For a new participant, use a new "
            f"ID; for one more session, add --set sessions={done + 1}."
        )
    return enrolment.allocate([name], settings.species, source, settings.seed)[0]


def _under_the_present_cap(resumed: Study, present: Study) -> Study:
    """A resumed session keeps its design, but a cap that has been lowered since is for the animal's safety."""
    amounts, cap_ml = resumed.settings.reward, present.settings.reward.cap_ml
    if not present.settings.reward.in_use or cap_ml >= amounts.cap_ml:
        return resumed
    lowered = amounts.model_copy(update={"cap_ml": cap_ml})
    return replace(resumed, settings=resumed.settings.model_copy(update={"reward": lowered}))


def _refuse_at_the_cap(study: Study, name: str) -> None:
    amounts = study.settings.reward
    if amounts.in_use and study.rig.pump.device != "none":
        today = account_of_today(study.folder / "data" / name)
        if not fits(today, amounts.correct_ml, amounts.cap_ml):
            raise RuleshiftError(
                f"{name!r} has had up to {today.at_most_ml:.2f} ml today, and another reward would pass cap_ml, "
                f"{amounts.cap_ml:g}. The cap starts anew at midnight."
            )


def _pass_verdict(findings: list[Finding], pilot: bool, blind: bool, warn: Callable[[str], None]) -> None:
    """What would spoil a real session refuses it, and only warns a pilot. Nothing runs by gaze without a tracker."""
    problems = [f"{finding.topic.capitalize()}: {finding.message}" for finding in findings if finding.status != "ok"]
    if blind or (not pilot and any(finding.status == "failed" for finding in findings)):
        raise RuleshiftError(
            "\n".join(["The session was not started.", *problems, *["--pilot runs it anyway."] * (not blind)])
        )
    for problem in problems:
        warn(problem)


@contextmanager
def _live_page(study: Study, participant: str) -> Iterator[None]:
    """Its process ends when the pipe to it closes, however this one ends. The session never waits for it."""
    command = [
        sys.executable,
        "-m",
        "ruleshift.cli",
        "live",
        f"--participant={participant}",
        f"--since={time.time()}",
        "--",
        str(study.folder),
    ]
    page = subprocess.Popen(command, stdin=subprocess.PIPE)
    try:
        yield
    finally:
        with suppress(subprocess.TimeoutExpired):
            page.communicate(timeout=3)
        page.kill()
        page.wait()
