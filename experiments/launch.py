"""Running a participant's next session at the rig."""

import sys
from collections.abc import Callable
from importlib.util import find_spec
from os import PathLike

from ruleshift.experiments import run_wcst, run_wpt
from ruleshift.experiments.session import Script, Session
from ruleshift.experiments.study import Changes, Study, load_study
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.log import SessionLog
from ruleshift.participants.records import Source, completed_sessions
from ruleshift.participants.registry import Entry, Registry, locked_registry

SCRIPTS = {"wcst": run_wcst.SCRIPT, "wpt": run_wpt.SCRIPT}


def run(
    folder: str | PathLike[str],
    participant: str,
    *,
    pilot: bool = False,
    changes: Changes | None = None,
    script: Script | None = None,
    warn: Callable[[str], None] = lambda problem: print(problem, file=sys.stderr),
) -> SessionLog:
    """Run the participant's next session in PsychoPy, and return its closed log.

    A `pilot` starts on any screen, and takes no session number and no place in the allocation. `changes`
    holds settings for this session only, and `script` replaces the task's own.
    """
    study = load_study(folder, changes)
    script = script or SCRIPTS[study.task]
    source: Source = "pilot" if pilot else "real"
    _admit(study, Registry(study.folder), participant, source)  # refuse before a window opens
    if study.settings.response != "keyboard":
        raise RuleshiftError("This version cannot take answers by gaze. Try the task with --set response=keyboard.")
    if find_spec("psychopy") is None:
        raise RuleshiftError(
            'Sessions need PsychoPy. With Python 3.10 to 3.12, run in ruleshift\'s folder: pip install ".[lab]"'
        )
    try:
        from ruleshift.experiments.devices.psychopy_rig import open_rig
    except Exception as error:  # pyglet connects to the screen on import, and has many ways to fail
        raise RuleshiftError(f"PsychoPy cannot start. Is there a screen with OpenGL? {error}") from error

    with open_rig(study, pilot, warn) as rig:
        screens = script.screens(study.settings)
        rig.display.prepare(screens.items)
        with locked_registry(study.folder) as registry:
            entry = _admit(study, registry, participant, source)
            if not pilot:
                registry.add([entry])
            session = Session(study, rig, entry, source, script)
        try:
            session.play(screens)
        finally:
            for path, copy in session.log.rescued.items():
                warn(f"{path} could not be completed. Its whole content is in {copy}: copy that over it.")
    return session.log


def _admit(study: Study, registry: Registry, participant: str, source: Source) -> Entry:
    name, settings = registry.check(participant, source), study.settings
    done = completed_sessions(study.folder, name)
    if source == "real" and 0 < settings.sessions <= done:
        raise RuleshiftError(
            f"{name!r} has completed {done} of {settings.sessions} sessions. For a new participant, use a new "
            f"ID; for one more session, add --set sessions={done + 1}."
        )
    return registry.allocate([name], settings.species, source, study.cells, settings.seed)[0]
