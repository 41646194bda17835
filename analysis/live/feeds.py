"""Where the page's rows come from: a log as it grows, or a trial table. Nothing here writes."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
from natsort import natsort_key

from ruleshift.analysis.live.heartbeat import SILENT_S, Heartbeat
from ruleshift.analysis.live.tail import Tail
from ruleshift.core.errors import RuleshiftError
from ruleshift.participants.reading.reader import read_task, read_trials
from ruleshift.participants.schema import SCHEMAS
from ruleshift.participants.sessions.live_state import LiveState
from ruleshift.participants.sessions.reading_back import Row
from ruleshift.participants.sessions.records import Record, beside, read_record

# A session that publishes no state, as in version 0.2.0, shows that it lives only by writing to its files.
QUIET_S = 30
QUIET_IN_A_PAUSE_S = 600


@dataclass
class News:
    rows: list[Row] = field(default_factory=list)
    events: list[Row] = field(default_factory=list)
    actions: list[Row] = field(default_factory=list)
    begun: Row | None = None
    """The row of the latest attempt that has begun. A replay gives it ahead of its place in `rows`."""


class Feed(ABC):
    """One session."""

    record: Record
    table: pd.DataFrame | None = None
    """All its trials, if it comes from a trial table."""
    gaze_file: Path | None = None
    now_s = math.inf
    """The time on the session's clock up to which gaze is shown."""
    speed: float | None = None
    """Of a replay."""

    @abstractmethod
    def take(self) -> News:
        """What has come since the last call."""

    @abstractmethod
    def earlier(self) -> pd.DataFrame:
        """The participant's trials from before this session."""

    @property
    def published(self) -> LiveState | None:
        """What a session that has not ended last said of itself."""
        return None

    def overdue_s(self, paused: bool = False) -> float | None:
        """How long the session has given no sign of life, if that is too long."""
        return None


class TableFeed(Feed):
    """A session of a trial table, which has all its rows at once."""

    def __init__(self, task: str, table: pd.DataFrame, earlier: pd.DataFrame) -> None:
        first = table.iloc[0]
        self.table = table
        self.record = {
            "participant": first["participant"],
            "session": first["session"],
            "task": task,
            "ended": "completed",
        }
        answered = SCHEMAS[task].answered(table)
        outcome = table["correct"].map({1: "correct", 0: "incorrect"}).where(answered, "no_choice")
        cells = table.assign(outcome=outcome).astype(object)
        self._rows = cells.where(cells.notna(), "").astype(str).to_dict("records")
        self._earlier = earlier

    def take(self) -> News:
        rows = self._rows
        self._rows = []
        return News(rows, begun=_latest_attempt(rows))

    def earlier(self) -> pd.DataFrame:
        return self._earlier


def table_feeds(path: Path, participant: str | None) -> Iterator[Feed]:
    """Each session of a trial table."""
    task, table = next(iter(read_trials(path).tables.items()))
    if participant:
        table = table[table["participant"] == participant]
        if table.empty:
            raise RuleshiftError(f"{path} has no participant {participant!r}.")
    return (
        TableFeed(task, session, participant_trials[participant_trials.index < session.index[0]])
        for _, participant_trials in table.groupby("participant", sort=False)
        for _, session in participant_trials.groupby("session", sort=False)
    )


class LogFeed(Feed):
    """A session's own files, which may be growing."""

    def __init__(self, log: Path) -> None:
        self._log = log
        self.record = read_record(log)
        self.gaze_file = beside(log, "gaze")
        self._record_modified_ns = 0
        self._tails = [Tail(log, ","), Tail(beside(log, "events"), "\t"), Tail(beside(log, "actions"), "\t")]
        self._heartbeat = Heartbeat(log)

    def take(self) -> News:
        self._reread_record()  # first, so that no row comes after its word that the session has ended
        rows, events, actions = (tail.take() for tail in self._tails)
        if self.record["ended"]:
            self._heartbeat = Heartbeat(self._log)  # so that a resumed session does not start as a silent one
        else:
            self._heartbeat.listen()
        return News(rows, events, actions, _latest_attempt(rows))

    def earlier(self) -> pd.DataFrame:
        try:
            trials = read_task(self._log.parent, self.record["task"])[0]
        except RuleshiftError:  # there are none, most likely
            return pd.DataFrame()
        this_session = natsort_key(self.record["session"])
        before = [name for name in trials["session"].unique() if natsort_key(name) < this_session]
        return trials[trials["session"].isin(before)]

    @property
    def published(self) -> LiveState | None:
        return self._heartbeat.state

    def overdue_s(self, paused: bool = False) -> float | None:
        if self.record["ended"]:
            return None
        if self.published:
            silent_s = self._heartbeat.silent_s
            return silent_s if silent_s >= SILENT_S else None
        quiet_s = time.time() - max(tail.modified for tail in self._tails)
        limit_s = QUIET_S
        if paused:
            try:
                quiet_s = min(quiet_s, time.time() - beside(self._log, "gaze").stat().st_mtime)
            except OSError:  # without gaze, nothing is written during a pause
                limit_s = QUIET_IN_A_PAUSE_S
        return quiet_s if quiet_s > limit_s else None

    def _reread_record(self) -> None:
        with suppress(OSError):
            modified_ns = self._log.with_suffix(".json").stat().st_mtime_ns
            if modified_ns != self._record_modified_ns:
                self.record = read_record(self._log) or self.record
                self._record_modified_ns = modified_ns


def is_log(path: Path) -> bool:
    """Whether the file is as a session writes it. One that a spreadsheet has saved is read as a table."""
    if path.suffix != ".csv" or not read_record(path):
        return False
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline().split(",")[:3] == ["participant", "species", "session"]


def _latest_attempt(rows: list[Row]) -> Row | None:
    return next((row for row in reversed(rows) if row["outcome"] != "resumed"), None)
