"""Going on with a session: its script runs again from the start, unseen, and is given the logged answers.

That brings back whatever the script keeps, such as its counts and its random streams. No state is stored but the log
itself, so the two cannot disagree.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.devices import TRIAL_OUTCOMES, Choice, Display, Epoch, Responder
from ruleshift.experiments.scripts import SCRIPTS, Script
from ruleshift.experiments.task import Task
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.reading_back import Row, same_value
from ruleshift.stimuli.scene import Scene


def check_can_resume(task: Task) -> None:
    """Refuse a task whose sessions could not be resumed, while nothing is lost yet."""
    SCHEMAS[task.name]  # a resume needs the task's schema, and this raises if there is none
    problem = obstacle_to_resuming(task, SCRIPTS[task.name])
    if problem:
        raise RuleshiftError(problem)


def obstacle_to_resuming(task: Task, script: Script) -> str | None:
    """Why a session that this script plays could not be resumed, if it could not."""
    reads_choice = type(task).chosen_option is Task.chosen_option
    if reads_choice and "choice" not in script.columns:
        return (
            f"A session of {task.name} could not be resumed, since its log would not say which option was chosen. "
            "Have the script log a column named choice, counted from 1, or give the task a method chosen_option."
        )
    return None


class Replay:
    """The logged trials that the script has yet to play again."""

    def __init__(self, rows: Iterable[Row], task: Task) -> None:
        self.waiting = deque(row for row in rows if row["outcome"] in TRIAL_OUTCOMES)
        self.is_over = False
        """The session sets this once the script has left the last of those trials."""
        self._task = task
        self._schema = SCHEMAS[task.name]

    def next_choice(self) -> Choice | None:
        """The answer that was given on the trial that the script is playing."""
        logged = self.waiting[0]
        if logged["outcome"] == "no_choice":
            return None
        try:
            return Choice(self._task.chosen_option(logged), float(logged["rt_s"]))
        except (KeyError, ValueError) as error:
            raise RuleshiftError(
                f"The session cannot be resumed: the answer of attempt {logged['attempt']} cannot be read from the "
                f"log ({error}). --close starts a new session."
            ) from error

    def confirm(self, row: Mapping[str, Any]) -> None:
        """Check that the script has made the next logged row again, and take that row off the list.

        Only the columns that analyses read must agree. Times, and what a lab's copy has added, may differ.
        """
        logged = self.waiting.popleft()
        for column, value in row.items():
            if column == "rt_s" or not self._schema.reads(column):
                continue
            if not same_value(logged[column], "" if value is None else str(value)):
                raise RuleshiftError(
                    f"The session cannot be resumed: attempt {logged['attempt']} has {column} {logged[column]!r} in "
                    f"the log, and the script now gives {value!r}. One of them has changed. --close starts a new "
                    "session."
                )


class ReplayDisplay:
    """Shows nothing during the replay. Afterwards it passes everything on, since a script may have kept hold of it."""

    def __init__(self, replay: Replay, display: Display) -> None:
        self._replay = replay
        self._display = display

    def __getattr__(self, name: str) -> Any:
        return getattr(self._display, name)

    @property
    def epochs(self) -> list[Epoch]:
        return self._display.epochs if self._replay.is_over else []

    def show(self, scene: Scene, seconds: float) -> None:
        if self._replay.is_over:
            self._display.show(scene, seconds)

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        if self._replay.is_over:
            self._display.page(scene, limit_s)

    def ask(self, scene: Scene, keep: Callable[[str], None], reply: str = "") -> None:
        if self._replay.is_over:
            self._display.ask(scene, keep, reply)


class ReplayResponder:
    """Gives the logged answers during the replay, and the participant's afterwards."""

    def __init__(self, replay: Replay, responder: Responder) -> None:
        self._replay = replay
        self._responder = responder

    def __getattr__(self, name: str) -> Any:
        return getattr(self._responder, name)

    def begin(self, part: str) -> None:
        if self._replay.is_over:
            self._responder.begin(part)

    def fixate(self, scene: Scene, seconds: float) -> str | None:
        if self._replay.is_over:
            return self._responder.fixate(scene, seconds)
        return None

    def choose(self, scene: Scene, limit_s: float) -> Choice | str | None:
        if self._replay.is_over:
            return self._responder.choose(scene, limit_s)
        return self._replay.next_choice()
