"""One session, as a task's script sees it: settings, devices, random streams and the log."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.core.seeds import random_stream
from ruleshift.experiments.clock import continue_clock, describe_clock
from ruleshift.experiments.devices import Choice, Display, Responder, Stopped
from ruleshift.experiments.devices.instrument import Instrument
from ruleshift.experiments.provenance import describe_script
from ruleshift.experiments.resume import ANSWERED, Replay
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.study.folder import Study
from ruleshift.participants.declarations import tie_scores_to_replies
from ruleshift.participants.registry.allocation import Entry
from ruleshift.participants.sessions.gaze import latest_gaze
from ruleshift.participants.sessions.log import SessionLog
from ruleshift.participants.sessions.reading_back import Row, count_trials
from ruleshift.participants.sessions.records import Record, Source, beside
from ruleshift.participants.storage.durable import UnsavedError
from ruleshift.stimuli.scene import Scene

_FIRST = ("participant", "species", "session", "phase", "trial", "attempt", "block")
_LAST = ("correct", "outcome", "rt_s", "source", "fixation_onset_s", "stimulus_onset_s", "dropped_frames")
_END_SCREEN_S = 5.0
_MARK_S = 0.05


@dataclass
class Rig:
    display: Display
    responder: Responder
    quality: dict[str, Any] = field(default_factory=dict)
    """What is known of its timing and geometry, for the record."""
    instruments: Sequence[Instrument] = ()
    say: Callable[[str], None] = lambda text: None
    """Tells the experimenter."""


class Script(NamedTuple):
    """A task: the log columns that are its own, what it shows, and the function that plays a session."""

    columns: Sequence[str]
    screens: Callable[[Any], Screens]
    play: Callable[["Session", Any, Any], None]

    def describe(self) -> Record:
        return describe_script(self.play, self.screens)


class Session:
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
        """Take the next session number of the participant in `entry` and start the log, or go on with `resume`."""
        self.display, self.responder, self.conditions = rig.display, rig.responder, entry
        self._study, self._rig, self._script = study, rig, script
        self.say = rig.say
        self.known: dict[str, Any] = {}
        self._row: dict[str, Any] | None = None
        details |= {
            "conditions": {factor: entry[factor] for factor in study.cells[0]},
            "seed": study.settings.seed,
            "settings": study.settings.model_dump(),
            "rig": study.rig.model_dump(),
            "timing": rig.quality,
            "versions": _versions(),
            "script": script.describe(),
        }
        if source != "simulated" and not resume:
            details |= describe_clock(rig.display)
        if resume:
            try:
                tie_scores_to_replies(study.folder, resume)
            except RuleshiftError as error:  # no fault in the scores may keep a participant waiting
                rig.say(f"{error} If this session's half-typed reply has been scored, score it again afterwards.")
        own = [column for instrument in rig.instruments for column in instrument.columns]
        columns = [*_FIRST, *script.columns, *_LAST[:-1], *own, _LAST[-1]]
        self.log = SessionLog(study.folder, entry["participant"], study.task.name, source, columns, details, resume)
        self.earlier_rows, events, self.earlier_actions = self.log.so_far() if resume else ([], [], [])
        self.attempts = len(self.earlier_rows)
        self._trials = count_trials(self.earlier_rows)
        self._dropped = sum(int(event["dropped_frames"] or 0) for event in events)
        self._started: list[Instrument] = []
        self._welcome: Scene | None = None
        self._replay: Replay | None = None
        if resume:
            self._rewind(events)

    def rng(self, purpose: str) -> np.random.Generator:
        """The stream for one purpose, fixed by the study's seed, the participant and the session."""
        return random_stream(self._study.settings.seed, self.conditions["participant"], self.log.session, purpose)

    def play(self, screens: Screens) -> None:
        """Run the script, and close the log with the way that it ended, whatever that is."""
        ended, error = "failed", None
        try:
            self._begin(screens)
            self._script.play(self, self._study.settings, screens)
            if self._replay:
                raise RuleshiftError("The session cannot be resumed: its log has more trials than this script.")
            with suppress(Stopped):  # every trial is done, so Escape only cuts the last reward short
                for instrument in self._rig.instruments:
                    instrument.after_last_attempt()
            ended = "completed"
        except Stopped as stop:
            ended = str(stop)
        except KeyboardInterrupt:
            ended = "interrupted"
            raise
        except Exception as fault:
            error = fault
            raise
        finally:
            # A second failure to save must not hide the first, whose message holds the unsaved row.
            with suppress(*[UnsavedError] if error else []):
                self._close(ended, error and f"{type(error).__name__}: {error}")
        if ended == "completed":
            with suppress(Stopped):
                self.display.page(screens.end, _END_SCREEN_S)

    @contextmanager
    def attempt(self, trial: int | None, **known: object) -> Iterator[None]:
        """One attempt at a trial, from fixation to the end of its interval. In practice, `trial` is None.

        If it ends before `save` or `abort`, it is logged as stopped.
        """
        if not self._replay:
            self._wait_for_the_rig()
            self.attempts += 1
        phase = "practice" if trial is None else "main"
        self._row = self.known = {
            "species": self._study.settings.species,
            "phase": phase,
            "trial": trial,
            "attempt": self.attempts,
            **known,
        }
        try:
            yield
        finally:
            if self._row is not None:
                self.abort("stopped")
            self._log_epochs(self.attempts)
        if self._replay and not self._replay.waiting:
            self._replay.live = True
            self.display, self.responder, self._replay = self._rig.display, self._rig.responder, None
            if self._trials < self._study.planned_trials:
                self._welcome_back()

    def save(self, choice: Choice | None, correct: bool, /, **cells: object) -> str:
        """Put the attempt's row on disk, and return its outcome."""
        if correct and choice is None:
            raise RuleshiftError("session.save: an attempt without a choice cannot be correct. Pass correct=False.")
        outcome = "no_choice" if choice is None else "correct" if correct else "incorrect"
        self._write({"outcome": outcome, "correct": int(correct), "rt_s": choice and round(choice.rt_s, 5), **cells})
        return outcome

    def abort(self, outcome: str) -> None:
        """Log an attempt that counts as no trial."""
        if outcome in ANSWERED:
            raise RuleshiftError(f"session.abort: {outcome!r} is the outcome of a trial. Use session.save for it.")
        self._write({"trial": None, "outcome": outcome})

    def act(self, action: str, value: object = None, say: str = "", *, sync: bool = False) -> None:
        """Log something that the experimenter or a device did, and tell the experimenter."""
        self.log.write_action(self.attempts, action, round(self._rig.display.now_s, 5), value, sync=sync)
        if say:
            self._rig.say(say)

    def _rewind(self, events: list[Row]) -> None:
        """Mark the break, keep the clock running across it, and have the script catch up with the log."""
        times = [row.get(name) for row in self.earlier_rows[-1:] for name in ("fixation_onset_s", "stimulus_onset_s")]
        times += [*(row["onset_s"] for row in events[-1:]), *(row["time_s"] for row in self.earlier_actions[-1:])]
        latest = [float(time) for time in times if time] + [
            s.time_s for s in latest_gaze(beside(self.log.path, "gaze"), 0)
        ]
        continue_clock(self.display, self.log.record, max(latest, default=0))
        self.log.note()
        self.attempts += 1
        self.log.write({"species": self._study.settings.species, "attempt": self.attempts, "outcome": "resumed"})
        self.act("resumed", self.log.record["resumed"][-1]["after"])
        if (replay := Replay(self.earlier_rows, self.display, self.responder)).waiting:
            self.display = self.responder = self._replay = replay

    def _begin(self, screens: Screens) -> None:
        for instrument in self._rig.instruments:
            instrument.journal = self
            instrument.start()
            self._started.append(instrument)
        if "resumed" in self.log.record:
            self._rig.display.show(Scene("resumed"), _MARK_S)  # its event code shows the break in a recording
        if self._replay:
            self._welcome = screens.resume  # not now, since the log may have all the trials already
        else:
            self._get_ready()

    def _get_ready(self) -> None:
        for instrument in self._rig.instruments:
            instrument.get_ready()

    def _welcome_back(self) -> None:
        if page := self._welcome:
            self._welcome = None
            self._get_ready()
            self.display.page(page)

    def _wait_for_the_rig(self) -> None:
        self._welcome_back()
        for instrument in self._rig.instruments:
            instrument.before_attempt()
        self._log_epochs(None)

    def _write(self, cells: Mapping[str, object]) -> None:
        assert self._row is not None, "an attempt has one row"
        row, self._row = self._row | dict(cells), None
        if self._replay:
            if row["outcome"] in ANSWERED:
                self._replay.confirm(row)
            return
        for epoch in self.display.epochs:
            if epoch.name in ("fixation", "stimulus"):
                row[f"{epoch.name}_onset_s"] = round(epoch.onset_s, 5)
        row["dropped_frames"] = sum(epoch.dropped_frames for epoch in self.display.epochs)
        for instrument in self._rig.instruments:
            row |= instrument.cells(row)
        self.log.write(row)
        self._trials += row["trial"] is not None
        self._log_epochs(self.attempts)

    def _log_epochs(self, attempt: int | None) -> None:
        if epochs := self.display.epochs[:]:
            self.display.epochs.clear()
            self._dropped += sum(epoch.dropped_frames for epoch in epochs)
            self.log.write_events((attempt, e.name, round(e.onset_s, 5), e.dropped_frames) for e in epochs)

    def _close(self, ended: str, error: object) -> None:
        def close_log() -> None:
            timing = self.log.record["timing"] | {"dropped_frames": self._dropped}
            self.log.close(ended, error=error, trials=self._trials, timing=timing)

        with ExitStack() as stack:  # each step is taken, whichever fails
            stack.callback(close_log)
            for instrument in self._started:
                stack.callback(instrument.finish)
            stack.callback(self._log_epochs, None)
            with suppress(Exception):  # the window may be what has failed
                self._rig.display.clear()


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for package in ("ruleshift", "numpy", "psychopy", "psychtoolbox", "sr-research-pylink"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
