"""Following a study, a log or a table, and drawing the parts of the page that have changed."""

import time
from collections.abc import Iterator, Mapping
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path
from typing import Any

from ruleshift.analysis.interfaces.task_analysis import TASK_ANALYSES
from ruleshift.analysis.live.board import Board
from ruleshift.analysis.live.choosing import Chooser, left_out
from ruleshift.analysis.live.drawing import SLOW_PARTS, Painter
from ruleshift.analysis.live.feeds import Feed, LogFeed, is_log, table_feeds
from ruleshift.analysis.live.replay import Replay
from ruleshift.analysis.live.tail import Replaced
from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.gate import Gate
from ruleshift.participants.sessions.ids import tidy_id
from ruleshift.participants.sessions.records import is_study

MAX_SPEED = 1e6
_SCAN_S = 0.5  # between looks at a study's other sessions
_BETWEEN_S = 3.0  # a replayed session's end stays this long


class Watcher:
    """`parts` holds the page as HTML, by element's id, with its `title` and the task's `style`."""

    def __init__(
        self,
        path: str | PathLike[str],
        background: Executor,
        *,
        participant: str | None = None,
        speed: float | None = None,
        models: str | PathLike[str] | None = None,
        since: float = 0,
    ) -> None:
        self._path = Path(path)
        self._participant = participant and tidy_id(participant)
        self._speed = speed
        self._background = background
        self._models = _read_models(models) if models else {}
        if not self._path.exists():
            raise RuleshiftError(f"{path}: no such file or folder.")
        if speed is not None and not 0 < speed <= MAX_SPEED:
            raise RuleshiftError(f"speed is {speed:g}; expected above 0, and up to {MAX_SPEED:,.0f}.")

        self.board: Board | None = None
        self.parts: dict[str, str] = {}
        self._painter = Painter()
        self._chooser = Chooser(self._path, self._participant, since)
        self._log: Path | None = None
        self._feeds: Iterator[Feed] = iter(())
        self._drawn: Board | None = None
        self._problem = ""
        self._scan_at_s = 0.0
        self._next_replay_at_s = 0.0

        if self._path.is_dir():
            self._scan()
            if not self._log and (speed or not is_study(self._path)):
                whose = f" of {participant!r}" if participant else ""
                raise RuleshiftError(f"{path} holds no session{whose}.")
        else:
            reason = left_out(self._path, Gate([]))
            if reason:
                raise RuleshiftError(f"{path} is not shown: {reason}")
            self._open(self._path)

    def poll(self) -> dict[str, str]:
        """The parts that have changed. A file that cannot be followed becomes an alert."""
        try:
            parts = self._follow()
        except Exception as error:  # the page must outlive a damaged row, and go on to the next session
            self.board = None
            self._problem = f"This session cannot be followed: {error!r}"
            parts = self._draw_no_session()
        changed = {name: html for name, html in parts.items() if self.parts.get(name) != html}
        self.parts |= changed
        return changed

    def _follow(self) -> dict[str, str]:
        outdated = self._update()
        if self._speed:
            self._pace_replays()
        elif time.monotonic() > self._scan_at_s and self._path.is_dir():
            self._scan()
        if not self.board:
            return self._draw_no_session()
        if self.board is not self._drawn:
            self._update()
            outdated = SLOW_PARTS
        self._drawn = self.board
        return self._painter.session(self.board, outdated)

    def _draw_no_session(self) -> dict[str, str]:
        return self._painter.no_session(self._path.resolve().name, self._problem)

    def _update(self) -> set[str]:
        if not (self.board and self._log):
            return set()
        try:
            return self.board.update()
        except Replaced:
            self._open(self._log)
            return self._update()

    def _scan(self) -> None:
        self._scan_at_s = time.monotonic() + _SCAN_S
        log = self._chooser.choose(self.board.status if self.board else None)
        if log and log != self._log:
            self._open(log)

    def _pace_replays(self) -> None:
        if not self.board:
            return
        if not self.board.feed.record["ended"]:
            self._next_replay_at_s = time.monotonic() + _BETWEEN_S
        elif self.board.view_is_ready and time.monotonic() > self._next_replay_at_s:
            self._next()

    def _open(self, path: Path) -> None:
        self._log = path
        feeds = iter([LogFeed(path)]) if is_log(path) else table_feeds(path, self._participant)
        if self._speed:
            self._feeds = (Replay(feed, self._speed) for feed in feeds)
        else:
            self._feeds = iter(list(feeds)[-1:])
        self._next()

    def _next(self) -> None:
        feed = next(self._feeds, None)
        if feed:
            self.board = Board(feed, self._models, self._background)
            self._problem = ""


def _read_models(path: str | PathLike[str]) -> dict[str, Mapping[str, Any]]:
    """By task. The file is read now, so that a bad one is refused before any session has begun."""
    return {task: analysis.live_view().read_models(path) for task, analysis in TASK_ANALYSES.items()}
