"""Going on with a session: its script runs again from the start, unseen, and is given the logged answers.

That brings back whatever the script keeps (the rule, the count towards the criterion, its random streams) with
no state stored but the log itself, so that the two cannot disagree.
"""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from ruleshift.experiments.devices import Choice, Display, Epoch
from ruleshift.experiments.wpt.rules import WEATHER
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.log import Row
from ruleshift.participants.table import is_read
from ruleshift.stimuli.scene import Item, Scene

ANSWERED = ("correct", "incorrect", "no_choice")


class Replay:
    """Display and responder in one, for the trials that are in the log."""

    def __init__(self, rows: Iterable[Row], display: Display) -> None:
        self.waiting = deque(row for row in rows if row["outcome"] in ANSWERED)
        self.epochs: list[Epoch] = []
        self._display = display

    def __getattr__(self, name: str) -> Any:
        return getattr(self._display, name)

    def prepare(self, items: Iterable[Item]) -> object:
        return self._display.prepare(items)

    def show(self, scene: Scene, seconds: float) -> None:
        pass

    def page(self, scene: Scene, limit_s: float | None = None) -> None:
        pass

    def ask(self, scene: Scene, keep: Callable[[str], None], reply: str = "") -> None:
        pass

    def begin(self, part: str) -> None:
        pass

    def fixate(self, scene: Scene, seconds: float) -> None:
        pass

    def choose(self, scene: Scene, limit_s: float) -> Choice | None:
        if (row := self.waiting[0])["outcome"] == "no_choice":
            return None
        return Choice(int(row["choice"]) - 1 if "choice" in row else WEATHER.index(row["response"]), float(row["rt_s"]))

    def confirm(self, row: Mapping[str, Any]) -> None:
        """Take the logged row that the script has just made again."""
        logged = self.waiting.popleft()
        for column, value in row.items():
            if is_read(column) and column != "rt_s" and logged[column] != ("" if value is None else str(value)):
                raise RuleshiftError(
                    f"The session cannot be resumed: attempt {logged['attempt']} has {column} {logged[column]!r} in "
                    f"the log, and the script now gives {value!r}. One of them has changed. --close starts a new "
                    "session."
                )
