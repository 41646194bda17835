"""Choosing the session to show, and drawing the parts of the page that have changed."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from os import PathLike
from pathlib import Path

import jinja2

from ruleshift.analysis.iohmm import NAMES, load_models
from ruleshift.analysis.live import feeds
from ruleshift.analysis.live.board import Board
from ruleshift.analysis.live.wcst import SHOWN
from ruleshift.experiments.wpt.rules import SIDES, STRATEGIES
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.gate import Gate
from ruleshift.participants.ids import tidy_id

MAX_SPEED = 1e6
_SCAN_S = 0.5  # between looks for a newer session
_BETWEEN_S = 3.0  # a replayed session's end stays this long


class Watcher:
    """`parts` holds the page as HTML, by element's id, and its `title`."""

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
        self._path, self._participant, self._since = Path(path), participant and tidy_id(participant), since
        self._speed, self._background, self._models = speed, background, load_models(models) if models else {}
        if not self._path.exists():
            raise RuleshiftError(f"{path}: no such file or folder.")
        if speed is not None and not 0 < speed <= MAX_SPEED:
            raise RuleshiftError(f"speed is {speed:g}; expected above 0, and up to {MAX_SPEED:,.0f}.")
        self.board: Board | None = None
        self.parts: dict[str, str] = {}
        self._log: Path | None = None
        self._queue: Iterator[feeds.Feed] = iter(())
        self._due, self._problem = 0.0, ""
        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
        pages.globals |= {"NAMES": NAMES, "SHOWN": SHOWN, "SIDES": SIDES, "STRATEGIES": STRATEGIES}
        self._macros = vars(pages.get_template("session.html").module)
        if self._path.is_dir():
            self._scan()
            if not self._log and (speed or not (self._path / "study.toml").exists()):
                raise RuleshiftError(f"{path} holds no session{f' of {participant!r}' if participant else ''}.")
        elif why := feeds.left_out(self._path, Gate([])):
            raise RuleshiftError(f"{path} is not shown: {why}")
        else:
            self._open(self._path)

    def poll(self) -> dict[str, str]:
        """The parts that have changed. A file that cannot be followed becomes an alert."""
        try:
            if self._path.is_dir() and not self._speed and time.monotonic() > self._due:
                self._scan()
            parts = self._draw(self._update())
        except Exception as error:  # the page must outlive a damaged row, and go on to the next session
            self.board, self._problem = None, f"This session cannot be followed: {error!r}"
            parts = self._draw(True)
        changed = {name: html for name, html in parts.items() if self.parts.get(name) != html}
        self.parts |= changed
        return changed

    def _scan(self) -> None:
        self._due = time.monotonic() + _SCAN_S
        logs, gate = feeds.newest_logs(self._path, self._participant, self._since), Gate([])
        # A session that `run` has just started was admitted there, and no slip in the registry may hide it.
        log = next((log for log in logs if self._since or log == self._log or not feeds.left_out(log, gate)), None)
        if log and log != self._log:
            self._open(log)

    def _open(self, path: Path) -> None:
        self._log = path
        found = iter([feeds.LogFeed(path)]) if feeds.is_log(path) else feeds.table_feeds(path, self._participant)
        self._queue = (feeds.Replay(feed, self._speed) for feed in found) if self._speed else iter([*found][-1:])
        self._next()

    def _next(self) -> None:
        if feed := next(self._queue, None):
            self.board, self._problem = Board(feed, self._models, self._background), ""

    def _update(self) -> bool:
        if not (self.board and self._log):
            return not self.parts
        if self._speed and not self.board.feed.record["ended"]:
            self._due = time.monotonic() + _BETWEEN_S
        elif self._speed and self.board.view and time.monotonic() > self._due:
            self._next()
        try:
            return self.board.update() or not self.board.trials
        except feeds.Replaced:
            self._open(self._log)
            return self._update()

    def _draw(self, all_parts: bool) -> dict[str, str]:
        board, macros = self.board, self._macros
        if not board:
            waiting = {"title": "ruleshift", "head": str(macros["waiting"](self._path.resolve().name))}
            return waiting | {
                "alerts": str(macros["alerts"](self._problem.splitlines())),
                "task": "",
                "answers": "",
                "gaze": "",
            }
        parts = {
            "title": f"{board.feed.record['participant']} · trial {board.trial}",
            "alerts": macros["alerts"](board.alerts),
        }
        parts |= {name: macros[name](board) for name in ("head", "gaze", *("task", "answers") * all_parts)}
        return {name: str(html).strip() for name, html in parts.items()}
