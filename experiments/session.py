"""One session, as a task's script sees it: settings, devices, random streams and the log."""

import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np

from ruleshift.experiments.devices import Choice, Display, Responder, Stopped
from ruleshift.experiments.screens import Screens
from ruleshift.experiments.study import Study
from ruleshift.participants.durable import UnsavedError
from ruleshift.participants.log import SessionLog
from ruleshift.participants.records import Source
from ruleshift.participants.registry import Entry
from ruleshift.participants.seeds import random_stream

_FIRST = ("participant", "species", "session", "phase", "trial", "attempt", "block")
_LAST = ("correct", "outcome", "rt_s", "source", "fixation_onset_s", "stimulus_onset_s", "dropped_frames")
_END_SCREEN_S = 5.0


@dataclass
class Rig:
    display: Display
    responder: Responder
    quality: dict[str, Any] = field(default_factory=dict)
    """What is known of its timing and geometry, for the record."""


class Script(NamedTuple):
    """A task: the log columns that are its own, what it shows, and the function that plays a session."""

    columns: Sequence[str]
    screens: Callable[[Any], Screens]
    play: Callable[["Session", Any, Any], None]


class Session:
    def __init__(self, study: Study, rig: Rig, entry: Entry, source: Source, script: Script, **details: object) -> None:
        """Take the next session number of the participant in `entry`, and start the log."""
        self.display, self.responder, self.conditions = rig.display, rig.responder, entry
        self._study, self._quality, self._script = study, rig.quality, script
        self._attempt = self._trials = self._dropped = 0
        self._row: dict[str, Any] | None = None
        details |= {
            "conditions": {factor: entry[factor] for factor in study.cells[0]},
            "seed": study.settings.seed,
            "settings": study.settings.model_dump(),
            "rig": study.rig.model_dump(),
            "timing": rig.quality,
            "versions": _versions(),
        }
        columns = [*_FIRST, *script.columns, *_LAST]
        self.log = SessionLog(study.folder, entry["participant"], study.task, source, columns, details)

    def rng(self, purpose: str) -> np.random.Generator:
        """The stream for one purpose, fixed by the study's seed, the participant and the session."""
        return random_stream(self._study.settings.seed, self.conditions["participant"], self.log.session, purpose)

    def play(self, screens: Screens) -> None:
        """Run the script, and close the log with the way that it ended, whatever that is."""
        ended, error = "failed", None
        try:
            self._script.play(self, self._study.settings, screens)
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
        self._log_epochs(None)
        self._attempt += 1
        phase = "practice" if trial is None else "main"
        self._row = {
            "species": self._study.settings.species,
            "phase": phase,
            "trial": trial,
            "attempt": self._attempt,
            **known,
        }
        try:
            yield
        finally:
            if self._row is not None:
                self.abort("stopped")
            self._log_epochs(self._attempt)

    def save(self, choice: Choice | None, correct: bool, /, **cells: object) -> str:
        """Put the attempt's row on disk, and return its outcome."""
        outcome = "no_choice" if choice is None else "correct" if correct else "incorrect"
        self._write({"outcome": outcome, "correct": int(correct), "rt_s": choice and round(choice.rt_s, 5), **cells})
        return outcome

    def abort(self, outcome: str) -> None:
        """Log an attempt that counts as no trial."""
        self._write({"trial": None, "outcome": outcome})

    def _write(self, cells: Mapping[str, object]) -> None:
        assert self._row is not None, "an attempt has one row"
        row, self._row = self._row | dict(cells), None
        for epoch in self.display.epochs:
            if epoch.name in ("fixation", "stimulus"):
                row[f"{epoch.name}_onset_s"] = round(epoch.onset_s, 5)
        row["dropped_frames"] = sum(epoch.dropped_frames for epoch in self.display.epochs)
        self.log.write(row)
        self._trials += row["trial"] is not None

    def _log_epochs(self, attempt: int | None) -> None:
        if epochs := self.display.epochs[:]:
            self.display.epochs.clear()
            self._dropped += sum(epoch.dropped_frames for epoch in epochs)
            self.log.write_events((attempt, e.name, round(e.onset_s, 5), e.dropped_frames) for e in epochs)

    def _close(self, ended: str, error: object) -> None:
        try:
            self._log_epochs(None)
        finally:
            timing = self._quality | {"dropped_frames": self._dropped}
            self.log.close(ended, error=error, trials=self._trials, timing=timing)


@cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version(), "system": platform.platform()}
    for package in ("ruleshift", "numpy", "psychopy", "psychtoolbox"):
        with suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
