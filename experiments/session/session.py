"""One session, as a task's script sees it: settings, devices, random streams and the log."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, cast

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.devices import TRIAL_OUTCOMES, Choice, Display, Responder, Stopped
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.scripts import Script
from ruleshift.experiments.session.clock import continue_clock, describe_clock
from ruleshift.experiments.session.provenance import describe_script
from ruleshift.experiments.session.resume import Replay, ReplayDisplay, ReplayResponder
from ruleshift.experiments.study.folder import Study
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.sessions.gaze import latest_gaze
from ruleshift.participants.sessions.log import SessionLog
from ruleshift.participants.sessions.reading_back import Row, count_trials
from ruleshift.participants.sessions.records import Source, beside
from ruleshift.participants.storage.durable import UnsavedError
from ruleshift.stimuli.scene import Scene

_COLUMNS_BEFORE_THE_SCRIPTS = ("participant", "species", "session", "phase", "trial", "attempt", "block")
_COLUMNS_AFTER_THE_SCRIPTS = ("correct", "outcome", "rt_s", "source", "fixation_onset_s", "stimulus_onset_s")
_END_PAGE_S = 5.0
_RESUME_MARK_S = 0.05


def _say_nothing(text: str) -> None:
    """A simulated session has no experimenter."""


@dataclass
class Rig:
    """The devices with which a session is played, real or simulated.

    Parameters
    ----------
    display : Display
        The screen.
    responder : Responder
        What gives the answers.
    quality : dict
        What is known of the screen's timing and geometry, for the record.
    instruments : sequence of Instrument
        What accompanies the trial loop: gaze, reward, event codes and the experimenter's keys.
    say : callable
        Shows a line of text to the experimenter.
    """

    display: Display
    responder: Responder
    quality: dict[str, Any] = field(default_factory=dict)
    instruments: Sequence[Instrument] = ()
    say: Callable[[str], None] = field(default_factory=lambda: _say_nothing)


class Session:
    """One session of one participant. `run` and `simulate` make it, and give it to the script's ``play``.

    Making it takes the participant's next session number and starts the log, unless it goes on with `resume`.

    Parameters
    ----------
    study : Study
        The settings that hold for this session.
    rig : Rig
        The devices.
    entry : dict of str to str
        The participant's row in the registry.
    source : {"real", "pilot", "simulated"}
        What kind of session it is.
    script : Script
        What plays it.
    resume : Path, optional
        The log of an unfinished session to go on with.
    **details
        More for the record, such as the name of the ``agent``.

    Attributes
    ----------
    display : Display
        Shows scenes, and keeps the time.
    responder : Responder
        Waits for fixation and for answers.
    conditions : dict of str to str
        The participant's ID under "participant", and their level of each between-participant factor.
    log : SessionLog
        The session's files. ``log.note(name=value)`` adds to the record, which is ``log.record``.
    say : callable
        Shows a line of text to the experimenter.
    attempts : int
        The number of the latest attempt in the log, counted from 1.
    known : dict
        The cells with which the latest attempt began.
    earlier_rows, earlier_actions : list of dict
        What the log and the file of actions held when the session was resumed. They are empty in a new session.
    """

    def __init__(
        self,
        study: Study,
        rig: Rig,
        entry: Entry,
        source: Source,
        script: Script,
        resume: Path | None = None,
        **details: object,
    ) -> None:
        self.display = rig.display
        self.responder = rig.responder
        self.conditions = entry
        self.say = rig.say
        self.known: dict[str, Any] = {}
        self.earlier_rows: list[Row] = []
        self.earlier_actions: list[Row] = []
        self.attempts = 0
        self._study = study
        self._rig = rig
        self._script = script
        self._trials = 0
        self._dropped_frames = 0
        self._unsaved_row: dict[str, Any] | None = None
        self._started_instruments: list[Instrument] = []
        self._replay: Replay | None = None
        self._welcome_page: Scene | None = None  # of a resumed session, until it has been shown

        details |= self._describe()
        if resume:
            self._let_the_task_prepare(resume)
        elif source != "simulated":
            details |= describe_clock(rig.display)
        participant = entry["participant"]
        self.log = SessionLog(study.folder, participant, study.task.name, source, self._columns(), details, resume)
        if resume:
            self._resume()

    def __repr__(self) -> str:
        return f"<Session {self.log.session} of {self.conditions['participant']}, {self._trials} trials saved>"

    def rng(self, purpose: str) -> np.random.Generator:
        """Make the random stream for one purpose. A script that draws from no other source can be resumed.

        Parameters
        ----------
        purpose : str
            Any name. Each call with the same name starts the same stream from its beginning.

        Returns
        -------
        numpy.random.Generator
            A stream that is fixed by the study's seed, the participant, the session and the purpose.
        """
        return random_stream(self._study.settings.seed, self.conditions["participant"], self.log.session, purpose)

    def play(self, screens: Screens) -> None:
        """Run the script, and close the log with the way that it ended, whatever that is.

        Parameters
        ----------
        screens : Screens
            The task's scenes, whose items the display has built.
        """
        try:
            self._play_to_the_end(screens)
        except Stopped as stop:
            self._close(str(stop))
        except KeyboardInterrupt:
            self._close("interrupted")
            raise
        except Exception as error:
            # A second failure to save must not hide the first, whose message holds the unsaved row.
            with suppress(UnsavedError):
                self._close("failed", f"{type(error).__name__}: {error}")
            raise
        except BaseException:  # such as a script's sys.exit()
            self._close("failed")
            raise
        else:
            self._close("completed")
            with suppress(Stopped):
                self.display.page(screens.end, _END_PAGE_S)

    @contextmanager
    def attempt(self, trial: int | None, **known: object) -> Iterator[None]:
        """Enclose one attempt at a trial in a ``with`` block, from fixation to the end of the interval after it.

        It begins once any pause or calibration is over. If it ends before `save` or `abort`, it is logged as stopped.

        Parameters
        ----------
        trial : int or None
            The trial's number, from 1. In practice it is None.
        **known
            The cells of its row that are known before the answer, such as ``block``.

        Yields
        ------
        None
            Nothing.
        """
        if not self._replay:
            self._wait_for_the_rig()
            self.attempts += 1
        self.known = {
            "species": self._study.settings.species,
            "phase": "practice" if trial is None else "main",
            "trial": trial,
            "attempt": self.attempts,
            **known,
        }
        self._unsaved_row = self.known
        try:
            yield
        finally:
            if self._unsaved_row is not None:
                self.abort("stopped")
            self._log_epochs(self.attempts)
        if self._replay and not self._replay.waiting:
            self._end_replay(self._replay)

    def save(self, choice: Choice | None, correct: bool, /, **cells: object) -> str:
        """Put the attempt's row on disk as a trial. Call this before the feedback is shown.

        Parameters
        ----------
        choice : Choice or None
            The answer, or None if there was none in time.
        correct : bool
            Whether the answer was correct.
        **cells
            The script's columns that depend on the answer.

        Returns
        -------
        str
            The outcome: "correct", "incorrect" or "no_choice".
        """
        if choice is None:
            if correct:
                raise RuleshiftError("session.save: an attempt without a choice cannot be correct. Pass correct=False.")
            outcome = "no_choice"
            rt_s = None
        else:
            outcome = "correct" if correct else "incorrect"
            rt_s = round(choice.rt_s, 5)
        self._write({"outcome": outcome, "correct": int(correct), "rt_s": rt_s, **cells})
        return outcome

    def abort(self, outcome: str) -> None:
        """Log an attempt that counts as no trial.

        Parameters
        ----------
        outcome : str
            The reason, such as the text that `Responder.fixate` has returned.
        """
        if outcome in TRIAL_OUTCOMES:
            raise RuleshiftError(f"session.abort: {outcome!r} is the outcome of a trial. Use session.save for it.")
        self._write({"trial": None, "outcome": outcome})

    def act(self, action: str, value: object = None, say: str = "", *, sync: bool = False) -> None:
        """Log something that the experimenter or a device did, at the time of the latest flip.

        Parameters
        ----------
        action : str
            Its name in the file of actions.
        value : object, optional
            An amount or a detail.
        say : str
            What to tell the experimenter, if anything.
        sync : bool
            Whether to wait until it is on the disk.
        """
        self.log.write_action(self.attempts, action, round(self._rig.display.now_s, 5), value, sync=sync)
        if say:
            self._rig.say(say)

    # Starting

    def _describe(self) -> dict[str, Any]:
        study = self._study
        return {
            "conditions": {factor: self.conditions[factor] for factor in study.cells[0]},
            "seed": study.settings.seed,
            "settings": study.settings.model_dump(),
            "rig": study.rig.model_dump(),
            "timing": self._rig.quality,
            "planned_trials": study.planned_trials,
            "versions": _versions(),
            "script": describe_script(self._script, study.task.name),
        }

    def _columns(self) -> list[str]:
        columns = [*_COLUMNS_BEFORE_THE_SCRIPTS, *self._script.columns, *_COLUMNS_AFTER_THE_SCRIPTS]
        for instrument in self._rig.instruments:
            columns += instrument.columns
        return [*columns, "dropped_frames"]

    def _play_to_the_end(self, screens: Screens) -> None:
        for instrument in self._rig.instruments:
            instrument.journal = self
            instrument.start()
            self._started_instruments.append(instrument)
        if "resumed" in self.log.record:
            self._rig.display.show(Scene("resumed"), _RESUME_MARK_S)  # its event code shows the break in a recording
        if self._replay:
            self._welcome_page = screens.resume  # it is not shown yet, since the log may have all the trials already
        else:
            self._get_ready()

        self._script.play(self, self._study.settings, screens)

        if self._replay:
            raise RuleshiftError("The session cannot be resumed: its log has more trials than this script.")
        with suppress(Stopped):  # every trial is done, so Escape only cuts the last reward short
            for instrument in self._rig.instruments:
                instrument.after_last_attempt()

    def _get_ready(self) -> None:
        for instrument in self._rig.instruments:
            instrument.get_ready()

    def _wait_for_the_rig(self) -> None:
        self._welcome_back()
        for instrument in self._rig.instruments:
            instrument.before_attempt()
        self._log_epochs(None)

    # Resuming

    def _let_the_task_prepare(self, log: Path) -> None:
        try:
            self._study.task.before_resume(self._study.folder, log)
        except RuleshiftError as error:  # a fault in another file must not keep a participant waiting
            self.say(str(error))

    def _resume(self) -> None:
        """Mark the break, keep the clock running across it, and have the script catch up with the log."""
        self.earlier_rows, events, self.earlier_actions = self.log.so_far()
        self._trials = count_trials(self.earlier_rows)
        self._dropped_frames = sum(int(event["dropped_frames"] or 0) for event in events)
        continue_clock(self.display, self.log.record, self._latest_logged_s(events))
        self.log.note()

        self.attempts = len(self.earlier_rows) + 1
        self.log.write({"species": self._study.settings.species, "attempt": self.attempts, "outcome": "resumed"})
        self.act("resumed", self.log.record["resumed"][-1]["after"])

        replay = Replay(self.earlier_rows, self._study.task)
        if replay.waiting:
            self._replay = replay
            self.display = cast(Display, ReplayDisplay(replay, self.display))
            self.responder = ReplayResponder(replay, self.responder)

    def _latest_logged_s(self, events: list[Row]) -> float:
        """The latest time in any of the session's files."""
        cells = []
        if self.earlier_rows:
            last_row = self.earlier_rows[-1]
            cells += [last_row.get("fixation_onset_s"), last_row.get("stimulus_onset_s")]
        if events:
            cells.append(events[-1]["onset_s"])
        if self.earlier_actions:
            cells.append(self.earlier_actions[-1]["time_s"])
        times_s = [float(cell) for cell in cells if cell]
        times_s += [sample.time_s for sample in latest_gaze(beside(self.log.path, "gaze"), 0)]
        return max(times_s, default=0)

    def _end_replay(self, replay: Replay) -> None:
        replay.is_over = True
        self._replay = None
        self.display = self._rig.display
        self.responder = self._rig.responder
        if self._trials < self._study.planned_trials:
            self._welcome_back()

    def _welcome_back(self) -> None:
        page = self._welcome_page
        if page:
            self._welcome_page = None
            self._get_ready()
            self.display.page(page)

    # Writing

    def _write(self, cells: Mapping[str, object]) -> None:
        if self._unsaved_row is None:
            raise RuleshiftError("Call session.save or session.abort once in each `with session.attempt(...)` block.")
        row = {**self._unsaved_row, **cells}
        self._unsaved_row = None
        if self._replay:
            if row["outcome"] in TRIAL_OUTCOMES:
                self._replay.confirm(row)
            return
        for epoch in self.display.epochs:
            if epoch.name in ("fixation", "stimulus"):
                row[f"{epoch.name}_onset_s"] = round(epoch.onset_s, 5)
        row["dropped_frames"] = sum(epoch.dropped_frames for epoch in self.display.epochs)
        for instrument in self._rig.instruments:
            row |= instrument.cells(row)
        self.log.write(row)
        if row["trial"] is not None:
            self._trials += 1
        self._log_epochs(self.attempts)

    def _log_epochs(self, attempt: int | None) -> None:
        """Move what has been shown from the display to the file of events."""
        epochs = list(self.display.epochs)
        if not epochs:
            return
        self.display.epochs.clear()
        self._dropped_frames += sum(epoch.dropped_frames for epoch in epochs)
        self.log.write_events((attempt, epoch.name, round(epoch.onset_s, 5), epoch.dropped_frames) for epoch in epochs)

    def _close(self, ended: str, error: str | None = None) -> None:
        # The stack takes these steps in reverse order, and takes each one even if the one before has failed.
        with ExitStack() as stack:
            stack.callback(self._close_log, ended, error)
            for instrument in self._started_instruments:
                stack.callback(instrument.finish)
            stack.callback(self._log_epochs, None)
            with suppress(Exception):  # the window may be what has failed
                self._rig.display.clear()

    def _close_log(self, ended: str, error: str | None) -> None:
        timing = self.log.record["timing"] | {"dropped_frames": self._dropped_frames}
        self.log.close(ended, error=error, trials=self._trials, timing=timing)


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for package in ("ruleshift", "numpy", "psychopy", "psychtoolbox", "sr-research-pylink"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
