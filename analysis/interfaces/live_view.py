"""What a task shows on the live page."""

from collections import deque
from collections.abc import Mapping
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import pandas as pd

from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.reading_back import Row
from ruleshift.participants.sessions.records import Record


class WatchedSession(Protocol):
    """What is known of a session before its first trial is shown."""

    record: Record
    """Of a trial table's session, only `participant`, `session`, `task` and `ended`."""
    table: pd.DataFrame | None
    """All the session's trials, if it comes from a trial table and not from a log."""

    def earlier(self) -> pd.DataFrame:
        """The participant's trials in earlier sessions."""


class LiveView:
    """A task's own part of the live page, for one session.

    As it is, it suits any task: it shows the present trial's cells, and a curve of the share correct. A subclass
    brings its own `template`.

    Parameters
    ----------
    session : WatchedSession
        The session's `record`, and its `earlier()` trials.
    model : object or None
        The participant's model, from `read_models`.
    background : concurrent.futures.Executor
        For work that must not hold up the page.

    Attributes
    ----------
    template : pathlib.Path
        A Jinja file with the macros ``preparing(view, attempt)`` and ``main(view, attempt)``, and optionally
        ``panel(view)``, which stands beside the response times. `attempt` holds the `attempt_cells`, as text.
    stylesheet : pathlib.Path or None
        CSS for the template.
    attempt_cells : list of str
        The columns of the present attempt that the template shows.
    planned_trials : int
        In the session, without practice.
    answer_names : dict of str to str
        The name of each possible answer, by its value in the log.
    """

    template = Path(__file__).with_name("live_view.html")
    stylesheet: Path | None = None
    shown = 100  # trials that are drawn
    averaged = 10  # trials behind each point of the curve

    def __init__(self, session: WatchedSession, model: Any, background: Executor) -> None:
        self.session = session
        self.model = model
        self.background = background
        self._schema = SCHEMAS[session.record["task"]]
        self.attempt_cells = ["phase", "block", *(column.name for column in self._schema.columns)]
        self._latest: deque[int] = deque(maxlen=self.averaged)
        self.curve: deque[float] = deque(maxlen=self.shown)

        if session.table is None:
            settings = session.record["settings"]
            self.planned_trials: int = session.record.get("planned_trials", settings["trials"])
            self.answer_names = {str(number): name for number, name in enumerate(settings["keys"], start=1)}
        else:
            self.planned_trials = len(session.table)
            self.answer_names = {}

    @staticmethod
    def read_models(path: str | PathLike[str]) -> Mapping[str, Any]:
        """Read the file that was given as ``--models``.

        Parameters
        ----------
        path : path
            The file.

        Returns
        -------
        dict
            Each participant's model. It is empty for a task that uses none.
        """
        return {}

    def prepare(self) -> None:
        """Do whatever takes seconds. It runs in the background, and ends before the first call of `add`."""

    def add(self, row: Row) -> None:
        """Take in the next trial.

        Parameters
        ----------
        row : dict of str to str
            Its cells, as the log has them.
        """
        self._latest.append(int(row["correct"]))
        self.curve.append(sum(self._latest) / len(self._latest))

    def answer_of(self, row: Row) -> str:
        """Say which answer a trial had.

        Parameters
        ----------
        row : dict of str to str
            Its cells, as the log has them.

        Returns
        -------
        str
            The answer's value in the log; empty if there was none.
        """
        return row.get(self._schema.answer, "")
