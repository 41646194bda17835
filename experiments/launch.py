"""Running a participant's next session at the rig, or going on with an unfinished one."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path

import bs4.dammit  # noqa: F401  Files that are not UTF-8 need it, and an import during a session would drop frames.

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.rehearsal import rehearse
from ruleshift.experiments.rig import dialog
from ruleshift.experiments.rig.checks import Finding
from ruleshift.experiments.rig.opening import need_psychopy, open_rig
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Script, Session
from ruleshift.experiments.session.provenance import check_same_kind, describe_script
from ruleshift.experiments.session.resume import check_can_resume, obstacle_to_resuming
from ruleshift.experiments.study.folder import Changes, Study, load_study
from ruleshift.experiments.study.status import counted_sessions
from ruleshift.experiments.study.unfinished import log_to_resume, waiting_log
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.registry.enrolment import Enrolment, locked_enrolment
from ruleshift.participants.sessions.fluid import account_of_today, fits
from ruleshift.participants.sessions.log import SessionLog, close_session
from ruleshift.participants.sessions.records import Source, at_the_rig, is_finished, read_record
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
    """Run a participant's next session in PsychoPy, or go on with an unfinished one.

    The rig is checked first, as by `check`. A real session that fails a check is refused before it takes a number.

    Parameters
    ----------
    folder : str or path
        The study's folder.
    participant : str, optional
        The participant's ID. Without one, a dialog asks.
    pilot : bool
        A pilot starts on any rig, and takes no session number and no place in the design.
    resume : bool, optional
        What to do if the participant's last session is unfinished: True goes on with it, False closes it and starts
        a new one, and None asks.
    live : bool, optional
        Whether to serve the live page. By default, a session with gaze has it.
    changes : mapping, optional
        Settings for this session only, as ``--set`` gives them.
    rig : str or path, optional
        A file to use in place of rig.toml.
    script : Script, optional
        A trial script to play in place of the task's own.
    warn : callable
        Is given each line of text for the experimenter. By default they go to standard error.

    Returns
    -------
    SessionLog
        The closed log, with its ``path``, its ``session`` number and its ``record``. ``record["ended"]`` says how
        the session ended.
    """
    study = load_study(folder, changes, rig=rig)
    ask = _ask_in_terminal
    if participant is None:
        participant, pilot = _ask_who_takes_part(study, pilot)
        ask = _ask_in_dialog
    source: Source = "pilot" if pilot else "real"
    name = Enrolment(study.folder, study.cells).check(participant, source)
    _take_back(study, warn)

    with ExitStack() as stack:
        stack.enter_context(at_the_rig(study.folder, name))
        to_resume, to_close = _resume_or_close(study, name, pilot, resume, ask)
        study = _load_for_the_session(study.folder, changes, name, rig, to_resume)

        # Whatever can refuse the session without a window does so before one opens.
        _admit(study, Enrolment(study.folder, study.cells), name, source, to_resume)
        _refuse_at_the_cap(study, name)
        check_can_resume(study.task)
        if script is None and not to_resume:
            rehearse(study)
        script = script or SCRIPTS[study.task.name]
        obstacle = obstacle_to_resuming(study.task, script)
        if obstacle:  # only a lab's copy gets here, and it may run without being able to resume
            warn(obstacle)
        if to_resume:
            check_same_kind(read_record(to_resume), describe_script(script, study.task.name))
        need_psychopy()

        if live is None:
            live = study.settings.uses_gaze
        if live:
            stack.enter_context(_live_page(study, name))
        screens = script.screens_for(study.settings)
        findings: list[Finding] = []
        opened_rig, equipment = stack.enter_context(open_rig(study, screens, findings, warn))
        lacks_tracker = study.settings.uses_gaze and not equipment.tracker
        _refuse_or_warn(findings, pilot, lacks_tracker, warn)

        # Another rig may have enrolled someone meanwhile, so the place in the design is taken only now, under a lock.
        with locked_enrolment(study.folder, study.cells) as enrolment:
            entry = _admit(study, enrolment, name, source, to_resume)
            if to_close:
                close_session(to_close)
            _register(enrolment, [] if pilot else [entry], warn)
            session = Session(study, opened_rig, entry, source, script, to_resume)
        try:
            session.play(screens)
        finally:
            _tell_of_rescued_files(session.log, warn)
    return session.log


def _ask_who_takes_part(study: Study, pilot: bool) -> tuple[str, bool]:
    """The participant's ID, and whether this is a pilot."""
    need_psychopy()
    title = f"{study.folder.resolve().name} ({study.settings.protocol})"
    values = dialog.ask(title, {"Participant": "", "Pilot": pilot})
    return values["Participant"], values["Pilot"]


def _tell_of_rescued_files(log: SessionLog, warn: Callable[[str], None]) -> None:
    for path, copy in log.rescued.items():
        warn(
            f"{path} could not be completed, and its whole content is in {copy}. Once the study can be "
            "written again, `ruleshift status` on this computer takes it back."
        )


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


def _resume_or_close(
    study: Study, name: str, pilot: bool, resume: bool | None, ask: Callable[[str], bool]
) -> tuple[Path | None, Path | None]:
    """The log to resume, and the log to close. At most one of them is not None."""
    if resume:
        return log_to_resume(study.folder, name, pilot), None
    log = None if pilot else waiting_log(study.folder, name)
    if log and resume is None:
        record = read_record(log)
        how = record["ended"] or "killed"
        if ask(f"Session {record['session']} of {name}, begun {record['started'][:10]}, is unfinished ({how})."):
            return log, None
    return None, log


def _ask_in_terminal(news: str) -> bool:
    """Whether the experimenter wants to resume the session."""
    answer = ""
    try:
        while answer not in ("r", "resume", "c", "close"):
            answer = input(f"{news} r(esume) it, or c(lose) it and start a new one? ").strip().lower()
    except (EOFError, OSError):
        raise RuleshiftError(f"{news} Add --resume to go on with it, or --close to start a new one.") from None
    return answer in ("r", "resume")


def _ask_in_dialog(news: str) -> bool:
    return dialog.ask(news, {"Now": ["Resume it", "Close it, and start a new one"]})["Now"] == "Resume it"


def _load_for_the_session(
    folder: Path, changes: Changes | None, name: str, rig: str | PathLike[str] | None, to_resume: Path | None
) -> Study:
    """A resumed session keeps its design. But a cap that has been lowered since holds, for the animal's safety."""
    if not to_resume:
        return load_study(folder, changes, participant=name, rig=rig)
    as_begun = load_study(folder, changes, participant=name, rig=rig, record=read_record(to_resume))
    present_reward = load_study(folder, changes, participant=name, rig=rig).settings.reward
    if not present_reward.in_use or present_reward.cap_ml >= as_begun.settings.reward.cap_ml:
        return as_begun
    lowered = as_begun.settings.reward.model_copy(update={"cap_ml": present_reward.cap_ml})
    return replace(as_begun, settings=as_begun.settings.model_copy(update={"reward": lowered}))


def _admit(study: Study, enrolment: Enrolment, name: str, source: Source, to_resume: Path | None) -> Entry:
    """The participant's entry with their conditions, or an error if they may not have this session."""
    settings = study.settings
    enrolment.check(name, source)
    finished = sum(is_finished(record) for record in counted_sessions(enrolment.registry, name).values())
    if to_resume:
        entry = enrolment.entries.get(name) or {"participant": name, "species": settings.species, "source": source}
        return entry | read_record(to_resume)["conditions"]
    if source == "real" and 0 < settings.sessions <= finished:
        raise RuleshiftError(
            f"{name!r} has completed {finished} of {settings.sessions} sessions. For a new participant, use a new "
            f"ID; for one more session, add --set sessions={finished + 1}."
        )
    return enrolment.allocate([name], settings.species, source, settings.seed)[0]


def _refuse_at_the_cap(study: Study, name: str) -> None:
    amounts = study.settings.reward
    if amounts.in_use and study.rig.pump.device != "none":
        today = account_of_today(study.folder / "data" / name)
        if not fits(today, amounts.correct_ml, amounts.cap_ml):
            raise RuleshiftError(
                f"{name!r} has had up to {today.at_most_ml:.2f} ml today, and another reward would pass cap_ml, "
                f"{amounts.cap_ml:g}. The cap starts anew at midnight."
            )


def _refuse_or_warn(findings: list[Finding], pilot: bool, lacks_tracker: bool, warn: Callable[[str], None]) -> None:
    """A failed check refuses a real session, and only warns a pilot. Nothing runs with gaze but without a tracker."""
    problems = [f"{finding.topic.capitalize()}: {finding.message}" for finding in findings if finding.status != "ok"]
    refusal = "\n".join(["The session was not started.", *problems])
    if lacks_tracker:
        raise RuleshiftError(refusal)
    if not pilot and any(finding.status == "failed" for finding in findings):
        raise RuleshiftError(f"{refusal}\n--pilot runs it anyway.")
    for problem in problems:
        warn(problem)


@contextmanager
def _live_page(study: Study, participant: str) -> Iterator[None]:
    """Serve the live page. Its process ends when the pipe to it closes, however this one ends.

    The session never waits for it.
    """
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
