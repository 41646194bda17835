"""Where the page's rows come from: a log as it grows, or a finished one played back. Nothing here writes."""

import math
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from natsort import natsort_key, natsorted

from ruleshift.participants.deck import features
from ruleshift.participants.errors import RuleshiftError
from ruleshift.participants.gate import Gate
from ruleshift.participants.reader import read_trials
from ruleshift.participants.records import Record, beside, read_record
from ruleshift.participants.rows import Row, parse_rows
from ruleshift.stimuli.cards import DIMENSIONS, SIDES

_TABLE_TRIAL_S = 4.0  # in the replay of a table, which has no times
_LONGEST_GAP_S = 10.0  # a replay skips longer breaks


class News(NamedTuple):
    rows: list[Row]
    events: list[Row]
    actions: list[Row]


class Replaced(Exception):
    """A file is not the one that was being read, as after a resume that cut a torn line."""


class Feed:
    """One session. This kind has all its rows at once."""

    gaze: Path | None = None
    now_s = math.inf
    """The time on the session's clock up to which gaze is shown."""
    quiet_s = 0.0
    gaze_quiet_s: float | None = None

    def __init__(self, table: pd.DataFrame, earlier: pd.DataFrame) -> None:
        first, by_cards = table.iloc[0], "rule" in table
        self.record: Record = {"participant": first["participant"], "session": first["session"], "ended": "completed"}
        self.record["task"] = "wcst" if by_cards else "wpt"
        self.species, self.planned = first["species"], len(table)
        self.run_length = len(table) if by_cards else int(table["task"].value_counts().max())
        self.dimensions = features(pd.concat([earlier, table])) if by_cards else {}
        self.cards = {str(n): f"card {n}" for n in range(1, max(map(len, self.dimensions.values()), default=0) + 1)}
        answered = table.filter(regex="^(chosen_|response$)").notna().any(axis=1)
        outcome = table["correct"].map({1: "correct", 0: "incorrect"}).where(answered, "no_choice")
        cells = table.assign(outcome=outcome).astype(object)
        self._rows, self._earlier = cells.where(cells.notna(), "").astype(str).to_dict("records"), earlier

    def take(self) -> News:
        """What has come since the last call."""
        rows, self._rows = self._rows, []
        return News(rows, [], [])

    def earlier(self) -> pd.DataFrame:
        """The participant's card-sorting trials from before this session."""
        return self._earlier


def table_feeds(path: Path, participant: str | None) -> Iterator[Feed]:
    """Each session of a trial table."""
    trials = read_trials(path)
    table = trials.wpt if trials.wcst.empty else trials.wcst
    if participant and (table := table[table["participant"] == participant]).empty:
        raise RuleshiftError(f"{path} has no participant {participant!r}.")
    return (
        Feed(session, own[own.index < session.index[0]])
        for _, own in table.groupby("participant", sort=False)
        for _, session in own.groupby("session", sort=False)
    )


class Tail:
    """The whole rows that are added to a file. A half-written one waits."""

    def __init__(self, path: Path, separator: str) -> None:
        self._path, self._separator = path, separator
        self._header, self._offset, self._inode = b"", 0, 0
        self.changed = 0.0

    def take(self) -> list[Row]:
        try:
            stat = self._path.stat()
            if self._offset and (stat.st_ino != self._inode or stat.st_size < self._offset):
                raise Replaced
            self._inode, self.changed = stat.st_ino, stat.st_mtime
            if stat.st_size == self._offset:
                return []
            with self._path.open("rb") as file:
                file.seek(self._offset)
                data = file.read()
        except OSError:  # not there yet, or being put back
            return []
        data = data[: data.rfind(b"\n") + 1]
        self._offset += len(data)
        rows = parse_rows(self._header + data, self._separator)
        self._header = self._header or data[: data.find(b"\n") + 1]
        return rows


class LogFeed(Feed):
    def __init__(self, log: Path) -> None:
        self.log, self.record, self._noted = log, read_record(log), 0
        settings = self.record["settings"]
        self.species, self.planned = settings["species"], settings["trials"] * len(settings.get("tasks", [1]))
        self.run_length, self.cards = settings["trials"], {str(n): name for n, name in enumerate(SIDES, start=1)}
        self.dimensions, self.gaze = {name: list(own) for name, own in DIMENSIONS.items()}, beside(log, "gaze")
        self._tails = [Tail(log, ","), Tail(beside(log, "events"), "\t"), Tail(beside(log, "actions"), "\t")]

    def take(self) -> News:
        with suppress(OSError):  # the record first, so that no row comes after its word that the session has ended
            if (noted := self.log.with_suffix(".json").stat().st_mtime_ns) != self._noted:
                self.record, self._noted = read_record(self.log) or self.record, noted
        news = News(*(tail.take() for tail in self._tails))
        self.quiet_s = time.time() - max(tail.changed for tail in self._tails)
        with suppress(OSError):
            self.gaze_quiet_s = time.time() - beside(self.log, "gaze").stat().st_mtime
        return news

    def earlier(self) -> pd.DataFrame:
        try:
            trials = read_trials(self.log.parent).wcst
        except RuleshiftError:  # there are none, most likely
            return pd.DataFrame()
        before = [
            name for name in trials["session"].unique() if natsort_key(name) < natsort_key(self.record["session"])
        ]
        return trials[trials["session"].isin(before)]


class Replay(Feed):
    """Another feed's content, let out as it happened, at `speed` times the pace."""

    def __init__(self, feed: Feed, speed: float) -> None:
        rows, events, actions = feed.take()
        self._feed, self._speed, self._clock = feed, speed, time.monotonic()
        for fact in ("species", "planned", "run_length", "dimensions", "cards", "gaze"):
            setattr(self, fact, getattr(feed, fact))
        self.record, self.now_s = feed.record | {"ended": None, "replay": speed}, 0.0
        times = [0.0]
        for row in rows:
            onset = row.get("stimulus_onset_s") or row.get("fixation_onset_s")
            end_s = float(row.get("hold_end_s") or float(onset) + float(row["rt_s"] or 0)) if onset else 0
            times.append(end_s or times[-1] + _TABLE_TRIAL_S)
        timed = [(time_s, 0, row) for time_s, row in zip(times[1:], rows, strict=True)]
        timed += [(float(row["onset_s"]), 1, row) for row in events] + [
            (float(row["time_s"]), 2, row) for row in actions
        ]
        self._waiting = deque(sorted(timed, key=lambda item: item[0]))

    def take(self) -> News:
        before, self._clock = self._clock, time.monotonic()
        news = News([], [], [])
        if self._waiting:
            self.now_s = max(self.now_s + self._speed * (self._clock - before), self._waiting[0][0] - _LONGEST_GAP_S)
        while self._waiting and self._waiting[0][0] <= self.now_s:
            _, kind, row = self._waiting.popleft()
            news[kind].append(row)
        if not self._waiting and not self.record["ended"]:
            self.record = self.record | self._feed.record | {"ended": self._feed.record["ended"] or "killed"}
        return news

    def earlier(self) -> pd.DataFrame:
        return self._feed.earlier()


def is_log(path: Path) -> bool:
    """Whether the file is as a session writes it. One that a spreadsheet has saved is read as a table."""
    with path.open("rb") as file:
        return bool(read_record(path)) and file.read(28) == b"participant,species,session,"


def left_out(log: Path, gate: Gate) -> str:
    """Why a registry leaves this session out; empty if none does."""
    return gate.turns_away(log) or gate.turns_away(log, read_record(log))


def newest_logs(folder: Path, participant: str | None, since: float) -> list[Path]:
    """The logs, from that of the session that began, was resumed or ended last."""
    found = {}
    for record in natsorted([*folder.glob("data/*/[!.]*.json"), *folder.glob("[!.]*.json")], reverse=True):
        with suppress(OSError):
            if participant in (None, record.parent.name) and record.with_suffix(".csv").exists():
                found[record.with_suffix(".csv")] = record.stat().st_mtime
    return sorted((log for log in found if found[log] >= since), key=found.__getitem__, reverse=True)
