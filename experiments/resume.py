"""Going on with a session: its script runs again from the start, unseen, and is given the logged answers.

That brings back whatever the script keeps (the rule, the count towards the criterion, its random streams) with
no state stored but the log itself, so that the two cannot disagree.
"""

from collections import deque
from collections.abc import Iterable, Mapping
from typing import Any

from ruleshift.core.errors import RuleshiftError
from ruleshift.experiments.devices import Choice, Display, Responder
from ruleshift.experiments.wpt.rules import WEATHER
from ruleshift.participants.reading.checking import is_read
from ruleshift.participants.sessions.reading_back import Row, same_value
from ruleshift.stimuli.scene import Scene

ANSWERED = ("correct", "incorrect", "no_choice")


class Replay:
    """Display and responder in one. Once `live`, it passes everything on, since a script may have kept hold of it."""

    def __init__(self, rows: Iterable[Row], display: Display, responder: Responder) -> None:
        self.waiting = deque(row for row in rows if row["outcome"] in ANSWERED)
        self.live, self._devices = False, (display, responder)

    def __getattr__(self, name: str) -> Any:
        if not self.live and name in ("show", "page", "ask", "begin", "fixate"):
            return lambda *arguments, **options: None
        if not self.live and name in ("choose", "epochs"):
            return self._choose if name == "choose" else []
        return getattr(self._devices[not hasattr(self._devices[0], name)], name)

    def _choose(self, scene: Scene, limit_s: float) -> Choice | None:
        if (row := self.waiting[0])["outcome"] == "no_choice":
            return None
        return Choice(int(row["choice"]) - 1 if "choice" in row else WEATHER.index(row["response"]), float(row["rt_s"]))

    def confirm(self, row: Mapping[str, Any]) -> None:
        """Take the logged row that the script has just made again."""
        logged = self.waiting.popleft()
        for column, value in row.items():
            is_compared = is_read(column) and column != "rt_s"
            if is_compared and not same_value(logged[column], "" if value is None else str(value)):
                raise RuleshiftError(
                    f"The session cannot be resumed: attempt {logged['attempt']} has {column} {logged[column]!r} in "
                    f"the log, and the script now gives {value!r}. One of them has changed. --close starts a new "
                    "session."
                )
