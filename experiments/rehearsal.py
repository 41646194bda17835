"""Playing a lab's own task unseen, so that its mistakes show before anyone sits down.

Agents seldom miss a trial and need no pictures built, so a simulation alone would not find these mistakes.
"""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NoReturn

import numpy as np

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.agent import Agent
from ruleshift.experiments.devices import Stopped
from ruleshift.experiments.devices.virtual import VirtualRig
from ruleshift.experiments.scripts import SCRIPTS
from ruleshift.experiments.session import Rig, Session
from ruleshift.experiments.study.folder import Study
from ruleshift.experiments.task import TASKS
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.reading_back import Row, read_rows
from ruleshift.stimuli.scene import Item, Scene

_DECISIONS = 40  # in each cell of the design
_MOST_CELLS = 12


def rehearse(study: Study) -> None:
    """Refuse a lab's task that fails, shows what it has not listed, or writes a log that could not be read or resumed.

    Nothing is written to the study's folder.
    """
    if study.task.name in TASKS.built_in:
        return
    for cell in study.cells[:_MOST_CELLS]:
        try:
            _rehearse_cell(study, cell)
        except Exception as error:  # a lab's own code can fail in any way
            cause = str(error) if isinstance(error, RuleshiftError) else repr(error)
            raise RuleshiftError(
                f"The task {study.task.name!r} failed its rehearsal, in which each option is chosen in turn and some "
                f"trials are missed. {cause}"
            ) from error


def _rehearse_cell(study: Study, cell: dict[str, str]) -> None:
    import pandas as pd  # A simulation of a built-in task need not wait for it.

    script = SCRIPTS[study.task.name]
    screens = script.screens(study.settings)
    options = len(study.settings.keys.names)
    player = _EachAnswerInTurn(options)
    devices = _RigThatNeedsItemsListed(player, options)
    devices.prepare(screens.items)
    with TemporaryDirectory() as folder:
        scratch_study = replace(study, folder=Path(folder))
        entry = {"participant": "rehearsal", **cell}
        session = Session(scratch_study, Rig(devices, devices), entry, "simulated", script)
        player.session = session
        session.play(screens)
        rows = read_rows(session.log.path)
    if any(row["trial"] for row in rows):
        table = pd.DataFrame(rows).assign(file="Its log", row=range(2, len(rows) + 2))
        SCHEMAS[study.task.name].check(table)
    for row in rows:
        _check_resumable(study, row, player.first_answers)


def _check_resumable(study: Study, row: Row, answers: dict[int, int | None]) -> None:
    chosen = answers.get(int(row["attempt"]))
    if chosen is None or row["outcome"] not in ("correct", "incorrect"):
        return
    logged = study.task.chosen_option(row)
    if logged != chosen:
        raise RuleshiftError(
            f"Option {chosen} was chosen, counting from 0, but the log gives {logged}, so a session could not be "
            "resumed. The column choice counts from 1."
        )


class _EachAnswerInTurn(Agent):
    """Chooses each option and then misses a trial, over and over."""

    session: Session

    def __init__(self, options: int) -> None:
        super().__init__(np.random.default_rng(0))
        self._answers = [*range(options), None]
        self._decisions = 0
        self.first_answers: dict[int, int | None] = {}
        """By attempt."""

    def decide(self, scene: Scene) -> int | None:
        if self._decisions == _DECISIONS:
            raise Stopped("escape")
        answer = self._answers[self._decisions % len(self._answers)]
        self._decisions += 1
        self.first_answers.setdefault(self.session.attempts, answer)
        return answer


class _RigThatNeedsItemsListed(VirtualRig):
    """Like a real window, it can show only what has been prepared."""

    def __init__(self, agent: Agent, options: int) -> None:
        super().__init__(agent, options=options)
        self._prepared: set[Item] = set()

    @property
    def window(self) -> NoReturn:
        """A script that draws with PsychoPy itself can be rehearsed no further."""
        raise Stopped("escape")

    def prepare(self, items: Iterable[Item]) -> None:
        self._prepared.update(items)

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        self._spend(scene, 0)

    def _spend(self, scene: Scene, seconds: float) -> None:
        for item in scene.items:
            if item not in self._prepared:
                raise RuleshiftError(f"The scene {scene.name!r} shows {item!r}. Add that to the items of its Screens.")
        super()._spend(scene, seconds)
